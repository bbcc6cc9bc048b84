/*
 * The records of a ring buffer or a recording, in this machine's byte order and at any alignment. A `const u8 *record`
 * points at a header whose size is at least that of a header, and at that many bytes.
 */
#pragma once

#include <linux/perf_event.h>

#include "util/base/cursor.h"
#include "util/event/build-id.h"

#define RECORD_HEADER_SIZE sizeof(struct perf_event_header)
#define RECORD_MAX_SIZE UINT16_MAX

/* Types that linux/perf_event.h may lack: the newest of the kernel's, and those that only tools write. */
enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_TOOL_TYPE = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65, /* obsolete, so every reader skips it */
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_STAT_CONFIG = 75,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_NR_TYPES = 88,
};

static inline u32 record__type(const u8 *record)
{
	return load_u32(record + offsetof(struct perf_event_header, type));
}

static inline u16 record__misc(const u8 *record)
{
	return load_u16(record + offsetof(struct perf_event_header, misc));
}

static inline u16 record__size(const u8 *record)
{
	return load_u16(record + offsetof(struct perf_event_header, size));
}

static inline u8 record__cpumode(const u8 *record)
{
	return record__misc(record) & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline bool record__is_compressed(const u8 *record)
{
	return record__type(record) == RECORD_COMPRESSED || record__type(record) == RECORD_COMPRESSED2;
}

static inline struct cursor record__body(const u8 *record)
{
	return (struct cursor){ .at = record + RECORD_HEADER_SIZE, .end = record + record__size(record) };
}

/* Walks a buffer of whole records that prof has made or has from the kernel. */
#define for_each_record(record, buffer)                                                                                \
	for (const u8 *record = (const u8 *)(buffer)->items;                                                           \
	     (record) && (record) < (const u8 *)(buffer)->items + (buffer)->count; (record) += record__size(record))

/* perf's name for a type, or NULL. */
const char *record__type_name(u32 type);

/* How many bytes follow the record outside its size, as AUX and tracing data do. */
u64 record__payload_size(const u8 *record);

/* Starts a record in `out`, and returns what record__end needs to fill in its size. */
size_t record__begin(struct buffer *out, u32 type, u16 misc);
void record__end(struct buffer *out, size_t start);

struct comm_record {
	s32 pid, tid;
	const char *name;
};

/* FORK and EXIT */
struct task_record {
	s32 pid, parent_pid, tid, parent_tid;
};

/* A mapping has either the build id or the rest. A recording may list the build id apart. */
struct file_identity {
	struct build_id build_id;
	u32 major, minor;
	u64 inode, generation;
};

/* Equal for mappings of the same contents, whatever their paths. It has no padding, so it can be a table's key. */
struct content_key {
	u64 inode, generation;
	u32 device;
	u8 build_id[BUILD_ID_MAX_SIZE];
};

static inline u32 file_identity__get_device(const struct file_identity *identity)
{
	return identity->major << 20 | identity->minor;
}

struct content_key file_identity__get_content_key(const struct file_identity *identity);

/* From the start of an MMAP2 record that has no build id. */
#define MMAP2_GENERATION_OFFSET 56

/* MMAP and MMAP2 */
struct mmap_record {
	s32 pid, tid;
	u64 start, size, offset;
	struct file_identity file;
	u32 protection, flags;
	const char *path;
};

struct ksymbol_record {
	u64 start;
	u32 size;
	u16 type;
	bool is_removal;
	const char *name;
};

struct cgroup_record {
	u64 id;
	const char *path;
};

/* Each returns false if the record is too short. Strings point into the record. */
bool record__parse_comm(const u8 *record, struct comm_record *comm);
bool record__parse_task(const u8 *record, struct task_record *task);
bool record__parse_mmap(const u8 *record, struct mmap_record *mmap);
bool record__parse_ksymbol(const u8 *record, struct ksymbol_record *ksymbol);
bool record__parse_cgroup(const u8 *record, struct cgroup_record *cgroup);

/* Whether no file is behind it that could name its addresses. */
bool mmap_record__is_anonymous(const struct mmap_record *mmap);
/* A JIT compiler announces its jitdump by mapping it. */
bool mmap_record__is_jitdump(const struct mmap_record *mmap);

/* Whether a vdso is that of a 32-bit or a 64-bit process shows only in where it lies. */
static inline u32 mmap_record__vdso_bits(const struct mmap_record *mmap)
{
	return mmap->start >> 32 ? 64 : 32;
}

/* In the misc field of a LOST_SAMPLES record. perf defines the first. prof sets the others, to give the cause. */
#define MISC_LOST_SAMPLES_BPF (1 << 15)	     /* a BPF filter dropped them on purpose */
#define MISC_LOST_SAMPLES_SKIPPED (1 << 14)  /* timer ticks that the kernel skipped */
#define MISC_LOST_SAMPLES_OVERFLOW (1 << 13) /* a ring buffer was full */

/* What a stream says about itself. */
struct record_counts {
	u64 by_type[RECORD_NR_TYPES]; /* unknown types count as type 0 */
	u64 lost_records;	      /* the sum over LOST records */
	u64 lost_samples;	      /* the sum over LOST_SAMPLES records, less skipped ticks */
	u64 overflowed_samples;	      /* the part of that which is marked as a ring overflow */
	u64 skipped_ticks;
};

void record_counts__add(struct record_counts *counts, const u8 *record);
void record_counts__merge(struct record_counts *sum, const struct record_counts *part);

/* A recorder may state one loss in both ways, so they are not added up. */
static inline u64 record_counts__lost(const struct record_counts *counts)
{
	return MAX(counts->lost_records, counts->lost_samples);
}
