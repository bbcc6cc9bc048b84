#include "util/sched/sleep-stack.h"

#include "util/base/text.h"

static bool is_schedulers_own(struct resolver *resolver, const struct callchain_walk *walk)
{
	static const char *const names[] = {
		"perf_trace_sched_switch", "__traceiter_sched_switch", "__schedule", "schedule",
		"preempt_schedule",	   "preempt_schedule_common"
	};
	struct location location = resolver__locate(resolver, walk->cpumode, walk->address);
	const struct symbol *symbol = object_store__find_symbol(&resolver->machine->objects, location.object,
								location.address, walk->is_return);

	for (size_t i = 0; symbol && walk->cpumode == PERF_RECORD_MISC_KERNEL && i < ARRAY_SIZE(names); i++) {
		if (text__equal(symbol->name, names[i]))
			return true;
	}
	return false;
}

void sleep_stack__trim(struct resolver *resolver, struct sample *sample, chain_words *room)
{
	struct callchain_walk walk = callchain__start(sample, UINT32_MAX);

	do {
		if (!callchain__next(&walk))
			return;
	} while (is_schedulers_own(resolver, &walk));
	/* The first address of a chain is taken as it is, so it must be in the call. */
	sample->ip = walk.address - walk.is_return;
	sample->cpumode = walk.cpumode;
	room->count = 0;
	vector__push(room, walk.cpumode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
	vector__push(room, sample->ip);
	vector__append(room, walk.next, walk.nr_left);
	sample->callchain = (const u8 *)room->items;
	sample->nr_callchain = (u32)room->count;
}
