/* Signals that end a recording, delivered through a descriptor so that one poll waits for everything. */
#pragma once

#include <signal.h>

#include "util/base/error.h"

struct signals {
	int fd;		  /* readable when a signal waits; -1 until opened */
	sigset_t before;  /* the mask that a workload should get */
	bool has_stopped; /* one of those has ever come */
	int stop_signal;  /* the last SIGINT, SIGTERM or SIGHUP, or 0 */
};

/*
 * Blocks SIGINT, SIGTERM, SIGHUP and SIGCHLD for good, and SIGPIPE and SIGXFSZ so that a failed write is an error.
 * Under nohup, SIGHUP stays ignored.
 */
MUST_CHECK struct error *signals__open(struct signals *signals, bool wants_usr2);
/* Reads what has arrived, without waiting. Returns whether SIGUSR2 has. */
bool signals__collect(struct signals *signals);
/* From now on, SIGINT ends the process. */
void signals__allow_stop(struct signals *signals);
void signals__close(struct signals *signals);
