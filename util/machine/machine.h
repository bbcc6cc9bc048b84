/*
 * The recorded machine: its threads, their names and their mappings, each with a lifetime. One thread applies records
 * in time order; between such turns the model is frozen, and any number of threads may ask what held at a given time.
 */
#pragma once

#include "util/data/recording.h"
#include "util/machine/address-space.h"
#include "util/object/object.h"

#define NAME_UNKNOWN 0 /* the id of the name of a thread that the recording never names */

/* A thread from one fork or rename to the next. */
struct thread_span {
	u64 born;
	u64 named_at; /* a first name also stands for the time before it */
	u32 name;
	s32 pid;
	struct address_space *space; /* NULL some time after the thread's exit */
};

struct thread {
	s32 key;			  /* the tid */
	u64 exited;			  /* FOREVER until then */
	VECTOR(struct thread_span) spans; /* by time; never empty */
};

struct thread_exit {
	s32 tid;
	u64 time;
};

struct path_build_id {
	u32 key; /* the id of the path in `paths` */
	struct build_id id;
	bool is_ambiguous;
};

struct cgroup {
	u64 key;
	const char *path;
};

struct machine {
	TABLE(struct thread) threads;
	struct address_space *kernel_space;
	struct object_store objects;
	struct interner names;

	const struct recording *recording;

	/* Private. */
	u64 horizon;
	u32 nr_evictions, nr_names_after_compaction;
	struct interner paths;
	TABLE(struct cgroup) cgroups;
	VECTOR(struct thread_exit) exits;
	TABLE(struct path_build_id) build_ids;
	size_t nr_build_ids_seen;
	size_t nr_mappings, most_in_one_space, nr_gone;
};

/* What `sources` needs from the recording is filled in here. */
struct machine *machine__new(const struct recording *recording, struct object_sources sources);
void machine__free(struct machine *machine);
DEFINE_CLEANUP(machine)

static inline bool machine__is_changed_by(u32 record_type)
{
	return record_type == PERF_RECORD_MMAP || record_type == PERF_RECORD_MMAP2 || record_type == PERF_RECORD_COMM ||
	       record_type == PERF_RECORD_FORK || record_type == PERF_RECORD_EXIT ||
	       record_type == PERF_RECORD_KSYMBOL || record_type == PERF_RECORD_CGROUP;
}

MUST_CHECK struct error *machine__apply(struct machine *machine, const u8 *record, u64 time);

/* Promises that no one will ask about earlier times, so that memory follows what is alive. */
void machine__forget_before(struct machine *machine, u64 time);

/* Also forgets the names of threads that exited well before then, which a live view no longer shows. */
void machine__forget_exited(struct machine *machine);

/*
 * Frees the objects that no thread maps, as object_store__evict() does. `uses` has those that the caller references, or
 * is NULL if there are none. The pipeline must be paused.
 */
void machine__evict_objects(struct machine *machine, object_use_list *uses);

typedef VECTOR(u32 *) name_reference_list;

/* Returns true if enough thread names have been added for machine__compact_names() to be worth its time. */
bool machine__needs_name_compaction(const struct machine *machine);
/*
 * Frees the names that no thread has, and renumbers the rest. `references` points to every name id that the caller
 * holds, which is updated, or is NULL if there is none. The pipeline must be paused.
 */
void machine__compact_names(struct machine *machine, const name_reference_list *references);

/* Adds a name as it is, or ":TID" for NAME_UNKNOWN. */
void machine__add_thread_name(const struct machine *machine, u32 name, s32 tid, struct buffer *out);

/* The last name that the recording gives to a tid. */
u32 machine__last_name(const struct machine *machine, s32 tid);

/* NULL if the recording does not name it. */
const char *machine__cgroup(const struct machine *machine, u64 id);

/* A trace_function_finder whose context is a machine. */
const char *machine__find_kernel_function(void *machine, u64 address, u64 *start);
