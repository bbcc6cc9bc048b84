/* The rows of `sched latency`, from a tracker's totals. */
#pragma once

#include "util/sched/tracker.h"

enum latency_grouping {
	BY_NAME,
	BY_TASK,
	BY_PROCESS,
	BY_CGROUP,
	BY_CPU,
	BY_NODE
};

struct latency_row {
	const char *name; /* of a task, process or cgroup */
	s32 id;		  /* the tid of its first task, or a pid, CPU or node */
	u32 first_index, nr_tasks;
	struct task_totals totals;
};

/* A zeroed table is empty. */
struct latency_table {
	enum latency_grouping grouping;
	VECTOR(struct latency_row) rows; /* in no certain order */
	struct latency_row sum;
	struct arena names; /* private */
};

/* What the tracker must keep for a grouping. Fails if the recording cannot tell. */
MUST_CHECK struct error *latency__prepare(enum latency_grouping grouping, const struct recording *recording,
					  struct tracker_settings *settings);
/* Takes the tasks that the tracker's filter selects. */
void latency_table__build(struct latency_table *table, enum latency_grouping grouping, const struct tracker *tracker,
			  const struct machine *machine);
void latency_table__free(struct latency_table *table);
