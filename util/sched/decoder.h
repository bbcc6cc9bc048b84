/* Reduces the scheduler's tracepoints to small structs. Slices are decoded in parallel. */
#pragma once

#include "util/pipeline/pipeline.h"

enum sched_kind {
	SCHED_NOTHING,
	SCHED_SWITCH,
	SCHED_WAKEUP,
	SCHED_WAKEUP_NEW,
	SCHED_RUNTIME,
	SCHED_MIGRATION,
	SCHED_FORK,
	SCHED_GAP,    /* records from this CPU were lost just before */
	SCHED_THREAD, /* a FORK or COMM record, which says whose thread a task is */
	SCHED_EXIT,   /* an EXIT record */
};

enum sched_departure {
	DEPARTS_RUNNABLE,
	DEPARTS_ASLEEP,
	DEPARTS_DEAD
};

#define IDLE_TID 0
#define SCHED_RECORDED_EVENTS                                                                                          \
	"sched:sched_switch,sched:sched_stat_runtime,sched:sched_process_fork,sched:sched_wakeup_new,sched:sched_migrate_task,sched:sched_waking"

/* It lies in the record, and ends at a NUL or at its size. */
struct sched_name {
	u16 offset, size;
};

struct sched_event {
	u64 time;
	const u8 *record;
	u64 note; /* what an annotator made of a switch */
	union {
		struct { /* a switch, about the task that leaves */
			struct sched_name previous_name;
			s16 priority;
			u8 departure;
			char state;
		};
		struct { /* a wakeup or a migration; -1 if unknown */
			s32 target_cpu, source_cpu;
		};
		u64 runtime;
	};
	/* Both are global tids. */
	s32 tid;       /* the task that is switched in, woken, charged, moved or born */
	s32 other_tid; /* the task that was on the CPU */
	struct sched_name name;
	u16 cpu;
	u8 kind;
	bool in_interrupt : 1;	       /* so that task is not the waker */
	bool has_other_sample_tid : 1; /* the sample's tid is not `other_tid`, as in a child pid namespace */
};

static inline const char *sched_event__text(const struct sched_event *event, struct sched_name name)
{
	return (const char *)event->record + name.offset;
}

/* Looks at the stack of each task that leaves a CPU. It runs on many threads at once. */
struct stack_annotator {
	/* The resolver is at the task. The sample is unwound, and starts below the scheduler's own frames. */
	u64 (*annotate)(struct stack_annotator *annotator, struct slice *slice, struct resolver *resolver,
			const struct event *event, const struct sample *sample);
	struct machine *machine;
};

struct sched_decoder;

/* Fails unless the recording has sched_switch. `annotator` may be NULL. */
MUST_CHECK struct error *sched_decoder__new(const struct recording *recording, struct stack_annotator *annotator,
					    struct sched_decoder **result);
void sched_decoder__free(struct sched_decoder *decoder);
/* Fills the slice's output with struct sched_event. */
MUST_CHECK struct error *sched_decoder__decode(const struct sched_decoder *decoder, struct slice *slice);
/* The error for a recording in which the scheduler does nothing. */
MUST_CHECK struct error *sched_decoder__no_events(const struct recording *recording);
/* Returns SCHED_NOTHING unless `event` is a tracepoint that the decoder reads. */
enum sched_kind sched_decoder__get_kind(const struct event *event);
/* The recording's sched_switch, or NULL. */
const struct event *sched_decoder__switch_event(const struct recording *recording);
