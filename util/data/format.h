/* The layout of a perf.data file. Documentation/file-format.md describes it. */
#pragma once

#include "util/base/buffer.h"
#include "util/base/cursor.h"

#define DATA_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */
#define DATA_FIRST_MAGIC "PERFFILE"		/* before perf 3.4; taken to be in this machine's byte order */
#define DATA_DEFAULT_PATH "perf.data"
#define DATA_STANDARD_STREAM "-"
#define DATA_NAME_ALIGNMENT 64
#define NR_FEATURES 256

struct data_section {
	u64 offset, size;
};

struct data_header {
	u64 magic;
	u64 size; /* of this header; the pipe form ends here */
	u64 attr_size;
	struct data_section attrs, data, event_types;
	u64 features[NR_FEATURES / 64];
};

#define DATA_PIPE_HEADER_SIZE offsetof(struct data_header, attr_size)

enum feature {
	FEATURE_UNFINISHED = 0, /* perf reserves it and reads nothing for it */
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_CACHE = 20,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_MEM_TOPOLOGY = 22,
	FEATURE_CLOCKID = 23,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_BPF_PROG_INFO = 25,
	FEATURE_BPF_BTF = 26,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_PMU_CAPS = 31,
};

/* In a feature, a string is its padded size and then its bytes. */
static inline const char *data__read_string(struct cursor *cursor)
{
	struct cursor text = cursor__part(cursor, cursor__u32(cursor));

	return cursor__string(&text);
}

static inline void data__add_string(struct buffer *out, const char *text)
{
	buffer__add_u32(out, (u32)ROUND_UP(strlen(text) + 1, DATA_NAME_ALIGNMENT));
	buffer__add_padded(out, text, DATA_NAME_ALIGNMENT);
}
