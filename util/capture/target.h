/* The CPUs and threads to attach events to. */
#pragma once

#include "util/base/id-set.h"
#include "util/capture/settings.h"
#include "util/sys/process-hold.h"

enum target_kind {
	TARGET_COMMAND,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_CPUS, /* every task */
};

#define ANY_TASK (-1)
#define ANY_CPU (-1)

struct target {
	enum target_kind kind;
	bool is_by_owner; /* the processes were not named, so some may be out of reach */
	id_set online, cpus;
	id_set processes;	/* those that were named, or that hold the threads that were */
	id_set whole_processes; /* those of them all of whose threads are wanted */
	id_set threads;		/* ANY_TASK for TARGET_CPUS; none for TARGET_COMMAND */
	id_set command;		/* the caller adds its pid */
	struct process_hold hold;
};

MUST_CHECK struct error *target__resolve(struct target *target, const struct capture_settings *settings);
/*
 * Returns whether the named processes have new threads. If so, it adds them, and keeps the processes from creating
 * more until they are released.
 */
bool target__hold_if_growing(struct target *target);
void target__release(struct target *target);
void target__free(struct target *target);
