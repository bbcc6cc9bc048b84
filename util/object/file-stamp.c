#include "util/object/file-stamp.h"

#include <errno.h>
#include <signal.h>

#include "util/base/clock.h"
#include "util/object/mapped-file.h"

#define STAMP_SHIFT 32
#define MAX_KNOWN_INODES (1 << 16)

u32 file_stamp__compute(const struct stat *status)
{
	u32 hash = (u32)hash__mix(hash__mix(0, clock__to_nanoseconds(status->st_mtim)), (u64)status->st_size);

	return MAX(hash, FILE_STAMP_OVERWRITTEN + 1);
}

bool file_stamp__matches(const struct file_identity *identity, const struct stat *status)
{
	u32 stamp = (u32)(identity->generation >> STAMP_SHIFT);

	return stamp == FILE_STAMP_NONE || stamp == file_stamp__compute(status);
}

static bool may_be_overwritten(const struct stat *status, s32 pid, u64 map_time, const struct inode_stamp *previous)
{
	u64 change_time = clock__to_nanoseconds(status->st_ctim);

	/* A time in the future is from a file server's clock, and cannot be compared. */
	if (change_time <= map_time || change_time > clock__read(CLOCK_REALTIME))
		return false;
	if (clock__to_nanoseconds(status->st_mtim) > map_time)
		return true;
	/* The rings are not read in the order of time, so the previous stamp may be of a later mapping. */
	if (file_stamp__compute(status) == previous->stamp && previous->map_time <= map_time)
		return false;
	/* Either only the metadata changed, as with link(), or the writer set the modification time, as cp -p does. */
	return status->st_nlink == 1 && kill(pid, 0) && errno == ESRCH;
}

void file_stamp__assign(inode_stamp_table *known, struct mmap_record *mmap, s32 parent_pid, u64 map_time)
{
	struct inode_key key = { .inode = mmap->file.inode,
				 .device = file_identity__get_device(&mmap->file),
				 .generation = (u32)mmap->file.generation };
	struct stat status;

	if (known->count == MAX_KNOWN_INODES)
		table__clear(known);

	struct inode_stamp *inode = table__intern(known, &key);
	bool is_current = inode->stamp && map_time == MAP_TIME_UNKNOWN;
	AUTO_CLOSE int fd = is_current ? -1 : mapped_file__open(mmap, parent_pid);
	u32 stamp = inode->stamp; /* for a file that can no longer be opened */

	if (fd >= 0 && !fstat(fd, &status))
		stamp = may_be_overwritten(&status, mmap->pid, map_time, inode) ? FILE_STAMP_OVERWRITTEN
										: file_stamp__compute(&status);
	if (stamp != inode->stamp && stamp != FILE_STAMP_OVERWRITTEN)
		*inode = (struct inode_stamp){ .key = key, .stamp = stamp, .map_time = map_time };
	mmap->file.generation |= (u64)stamp << STAMP_SHIFT;
}
