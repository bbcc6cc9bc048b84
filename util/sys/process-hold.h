/*
 * Keeps running processes from creating threads for a moment. A thread that tries is stopped by ptrace until the hold
 * ends, and the others never notice.
 */
#pragma once

#include "util/base/id-set.h"
#include <pthread.h>
#include <semaphore.h>

struct process_hold {
	const id_set *pids;
	pthread_t tracer;
	sem_t asked, held;
	bool is_on;
};

/*
 * Begins a hold, or adds the threads that have slipped through it because their clone was under way. A process that may
 * not be traced, or already is, runs on.
 */
void process_hold__tighten(struct process_hold *hold, const id_set *pids);
/* A zeroed one may be ended. */
void process_hold__end(struct process_hold *hold);
