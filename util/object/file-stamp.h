/*
 * Distinguishes the successive contents of an inode that has no build ID and is overwritten in place. A stamp is a hash
 * of the modification time and the size. It occupies the high half of an MMAP2 record's 64-bit inode generation, which
 * the kernel leaves 0.
 */
#pragma once

#include <sys/stat.h>

#include "util/base/table.h"
#include "util/event/record.h"

#define FILE_STAMP_NONE 0
#define FILE_STAMP_OVERWRITTEN 1 /* the contents changed before they could be examined: no file matches */

/* Never returns either of the values above. */
u32 file_stamp__compute(const struct stat *status);
/* Returns true if `identity` has no stamp, or the stamp of `status`. */
bool file_stamp__matches(const struct file_identity *identity, const struct stat *status);

struct inode_stamp {
	struct inode_key {
		u64 inode;
		u32 device, generation;
	} key;
	u32 stamp;
	u64 map_time; /* of the first mapping that got `stamp` */
};

/* The latest stamp of each inode. A zeroed one is empty. */
typedef TABLE(struct inode_stamp) inode_stamp_table;

#define MAP_TIME_UNKNOWN UINT64_MAX /* for a mapping that is older than the capture */

/*
 * Adds to `mmap->file` the stamp that the file had at `map_time`, which is on CLOCK_REALTIME. `parent_pid` is as for
 * mapped_file__open().
 */
void file_stamp__assign(inode_stamp_table *known, struct mmap_record *mmap, s32 parent_pid, u64 map_time);
