/* Everything that a recording says about itself, apart from its stream of records. A zeroed one is empty. */
#pragma once

#include "util/data/format.h"
#include "util/event/event.h"
#include "util/event/tracepoint.h"

#define KERNEL_NAME "[kernel.kallsyms]"

struct named_build_id {
	struct build_id id;
	u8 cpumode;
	s32 pid;
	char *path;
};

struct recording {
	const char *name; /* for messages */
	struct event_list events;
	struct tracepoint_set *tracepoints;
	VECTOR(struct named_build_id) build_ids;

	/* As stored, so in the writer's byte order. */
	struct buffer features[NR_FEATURES];
	bool has_feature[NR_FEATURES];
	bool swapped;
	struct buffer names; /* the section of stored names, or empty */
};

void recording__free(struct recording *recording);

/* The buffer in which to put a feature. */
struct buffer *recording__add_feature(struct recording *recording, enum feature feature);
/* Empty if the feature is absent. */
struct cursor recording__feature(const struct recording *recording, enum feature feature);
/* For a feature that is one string. "" if it is absent. */
const char *recording__string(const struct recording *recording, enum feature feature);

/* Reads `size` bytes of attributes, however many this build knows of. */
void recording__read_attr(struct cursor *cursor, u64 size, struct perf_event_attr *attr);

/* Once events and features are in: names events, forms groups, parses tracepoint formats and build ids. */
MUST_CHECK struct error *recording__interpret(struct recording *recording);

/* Takes in a BUILD_ID or EVENT_UPDATE record. */
void recording__update(struct recording *recording, const u8 *record);

/* The reverse of recording__interpret, for a writer. */
void recording__describe_events(struct recording *recording, size_t max_ids_each);
void recording__describe_groups(struct recording *recording);
void recording__describe_kernel(struct recording *recording, const struct build_id *id);
