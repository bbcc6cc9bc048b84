/* A command to profile. It is forked at once and held before its exec, so that events can be attached to it. */
#pragma once

#include <signal.h>

#include "util/base/error.h"

#define WORKLOAD_NAME "prof-exec" /* until the exec */
#define STATUS_SIGNAL_BASE 128

enum workload_streams {
	STREAMS_SHARED,
	STREAMS_OFF_STDOUT,   /* its output goes to stderr */
	STREAMS_OFF_TERMINAL, /* what it would write there is kept for later, and it reads nothing from there */
};

struct workload {
	s32 pid; /* 0 if there is none */
	const char *program;
	int gate;	 /* a socket: one byte to the child lets it go, and an errno comes back if exec fails */
	int kept_output; /* or -1 */
	bool was_started, has_ended;
	int status;		    /* as a shell gives it: the exit code, or 128 + the signal */
	u64 user_time, system_time; /* once it has ended */
};

MUST_CHECK struct error *workload__prepare(struct workload *workload, char **command, const sigset_t *signal_mask,
					   enum workload_streams streams);
MUST_CHECK struct error *workload__start(struct workload *workload);

/* Does not wait. */
bool workload__has_ended(struct workload *workload);
void workload__wait(struct workload *workload);
/* Sends a signal if the command still runs. */
void workload__signal(struct workload *workload, int signal);
/* Writes what was kept from the terminal. */
void workload__show_output(struct workload *workload);
/* Ends a command that was never started. One that was is left running. */
void workload__close(struct workload *workload);
/* The workload that was started last, or 0 if it has been reaped. Async-signal-safe. */
pid_t workload__get_running_pid(void);
