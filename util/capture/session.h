/* What sampling and counting share: the target, the command, the open counters, and what starts and stops them. */
#pragma once

#include "util/capture/control.h"
#include "util/capture/counters.h"
#include "util/sys/signals.h"
#include "util/sys/workload.h"
#include <poll.h>
#include <sys/resource.h>

#define SESSION_NR_WATCHED 2

struct session {
	struct target target;
	struct workload workload;
	struct signals signals;
	counter_list counters;
	bool is_over;	/* the command has ended, or something said to stop */
	u64 enabled_at; /* when the events first were, or 0 */
	int dump_fd;	/* an eventfd, readable after SIGUSR2 or "snapshot"; -1 unless the settings want dumps */

	/* Private. */
	struct control control;
	struct rlimit nr_descriptors; /* as the command should have it */
	s64 delay;
	u64 due; /* when a delay ends, or 0 */
};

/* After a failure it must still be closed. */
MUST_CHECK struct error *session__open(struct session *session, const struct capture_settings *settings);
void session__close(struct session *session);

/* Forks the command, if there is one, for the counters to be opened on. It may be called again for another run. */
MUST_CHECK struct error *session__prepare(struct session *session, const struct capture_settings *settings);
MUST_CHECK struct error *session__start_sideband(struct session *session);
/* Starts the other events, unless they are to wait, and the command. */
MUST_CHECK struct error *session__start(struct session *session);
void session__stop(struct session *session);

/* Waits for up to `patience`, or until one of `watched` is ready, whose first SESSION_NR_WATCHED are filled in here. */
void session__wait(struct session *session, struct pollfd *watched, size_t count, u64 patience);

/* Asks a command that still runs to end, and waits for it. Returns the status to exit with. */
int session__end_workload(struct session *session);
