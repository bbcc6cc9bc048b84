#include "util/unwind/stack-counts.h"

#include "util/base/notice.h"

#define WORRYING_PERCENT 1

static const struct cut_description {
	const char *cause, *advice;
} cut_descriptions[CALLCHAIN_NR_CUT_MARKS] = {
	[CALLCHAIN_CUT_INDEX(CALLCHAIN_CUT_SHORT)] = { "where their copy ends",
						       " Record with --call-graph dwarf,65528." },
	[CALLCHAIN_CUT_INDEX(
		CALLCHAIN_CUT_LOST)] = { "in code with no unwind rules",
					 " Check that its binary is here, or build it with -fasynchronous-unwind-tables." },
	[CALLCHAIN_CUT_INDEX(
		CALLCHAIN_CUT_DROPPED)] = { "to their first frame, because prof did not get enough CPU time to read them",
					    " Record at a lower rate, or with permission for real-time scheduling ('ulimit -r')." },
	[CALLCHAIN_CUT_INDEX(
		CALLCHAIN_CUT_COPY_LIMIT)] = { "where the kernel stops copying, at 64 KB or at a page that is not in memory",
					       " Build with -fno-omit-frame-pointer." },
	[CALLCHAIN_CUT_INDEX(
		CALLCHAIN_CUT_DEPTH_LIMIT)] = { "at the frame limit: 4096 within the copy, and kernel.perf_event_max_stack beyond it",
						"" },
	[CALLCHAIN_CUT_INDEX(CALLCHAIN_CUT_BACKLOG)] = { "to their first frame, because the unwinder did not keep up",
							 " Record at a lower rate." },
};

void stack_counts__add(struct stack_counts *sum, const struct stack_counts *part)
{
	sum->all += part->all;
	for (size_t i = 0; i < CALLCHAIN_NR_CUT_MARKS; i++)
		sum->nr_cut[i] += part->nr_cut[i];
}

void stack_counts__report(const struct stack_counts *counts)
{
	for (size_t i = 0; i < CALLCHAIN_NR_CUT_MARKS; i++) {
		if (!counts->nr_cut[i])
			continue;

		double percent = 100.0 * (double)counts->nr_cut[i] / (double)counts->all;

		notice__post(percent < WORRYING_PERCENT ? NOTICE_INFO : NOTICE_WARNING,
			     "%.2f%% of the stacks (%" PRIu64 " of %" PRIu64 ") are cut %s.%s", percent,
			     counts->nr_cut[i], counts->all, cut_descriptions[i].cause, cut_descriptions[i].advice);
	}
}
