#include "util/sys/process-hold.h"
#include "util/base/thread.h"
#include "util/sys/kernel-files.h"
#include <sys/ptrace.h>

#define MAX_PASSES 100

static bool seize_new_threads(const id_set *pids)
{
	AUTO_FREE id_set tids = { 0 };
	bool has_seized = false;

	for_each_item(pid, pids)
		error__free(procfs__list_threads(*pid, &tids));
	for_each_item(tid, &tids)
		has_seized |= !ptrace(PTRACE_SEIZE, *tid, NULL, (long)PTRACE_O_TRACECLONE);
	return has_seized;
}

/* Detaching would have to interrupt each thread. The end of the tracer lets them go without that. */
static void *trace(void *argument)
{
	struct process_hold *hold = argument;

	for (thread__wait(&hold->asked); hold->pids; thread__wait(&hold->asked)) {
		for (int pass = 0; pass < MAX_PASSES && seize_new_threads(hold->pids);)
			pass++;
		sem_post(&hold->held);
	}
	return NULL;
}

void process_hold__tighten(struct process_hold *hold, const id_set *pids)
{
	hold->pids = pids;
	if (!hold->is_on) {
		sem_init(&hold->held, false, 0);
		sem_init(&hold->asked, false, 0);
		hold->is_on = !thread__start(&hold->tracer, NULL, trace, hold);
	}
	if (!hold->is_on)
		return;
	sem_post(&hold->asked);
	thread__wait(&hold->held);
}

void process_hold__end(struct process_hold *hold)
{
	if (!hold->is_on)
		return;
	hold->pids = NULL;
	sem_post(&hold->asked);
	pthread_join(hold->tracer, NULL);
	hold->is_on = false;
}
