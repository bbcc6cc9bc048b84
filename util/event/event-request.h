/* What the user asked of an event beyond its attributes. A recording does not keep it. */
#pragma once

#include "util/base/id-set.h"

enum call_graph_mode {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF
};

/* Those that stat measures by itself. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME
};

struct event_request {
	size_t position;  /* in the text of -e */
	char *tracepoint; /* SYSTEM/NAME */
	char *modifiers;  /* the letters that the user typed, its group's included; NULL for an event that prof added */
	char *filter, *cgroup, *unit;
	double scale; /* of a count, to that unit; 0 for none */
	enum tool_event tool;

	id_set cpus; /* on which its PMU counts; empty for all */
	bool is_uncore;
	bool is_on_each_core_type; /* the user named no PMU, and it is one instance of a hybrid CPU's generic event */
	bool needs_slots_leader;
	u32 first_twin; /* the index of the first event that the same words stand for, on another PMU */

	struct event *primary; /* in a backup event: the event that it backs up */
	bool is_internal;      /* prof added it to support another event, and does not show it */
	bool is_weak;	       /* it may leave a group that does not fit the PMU */
	bool takes_any_precision, reads_group, forbids_inheritance;
	bool has_call_graph; /* of its own */
	enum call_graph_mode call_graph;
	u32 stack_bytes;

	/* Found when it is opened. */
	bool is_unsupported;	      /* only in counting */
	bool lacks_kernel_permission; /* so exclude_kernel is set, although the user did not ask for it */
	bool lacks_extended_type;     /* the kernel rejects the PMU type in the upper half of its config */
	bool is_opened_per_cpu;	      /* in a leader: even to count a task, its group needs a descriptor for each CPU */

	/* In counting: the instances of its logical event leave out some core type of the target's CPUs. */
	bool is_partial;
	/* For a partial event on tasks: the internal event whose running time is the time they spent on `cpus`. */
	const struct event *residency;
};

/* Returns whether the user typed any of the modifiers in `letters`. */
static inline bool event_request__has_modifier(const struct event_request *request, const char *letters)
{
	return request->modifiers && strpbrk(request->modifiers, letters);
}

static inline void event_request__free(struct event_request *request)
{
	free(request->tracepoint);
	free(request->modifiers);
	free(request->filter);
	free(request->cgroup);
	free(request->unit);
	vector__free(&request->cpus);
}
