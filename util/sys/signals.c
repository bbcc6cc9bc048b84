#include "util/sys/signals.h"

#include <errno.h>
#include <sys/signalfd.h>

struct error *signals__open(struct signals *signals, bool wants_usr2)
{
	struct sigaction hangup;
	sigset_t wanted, blocked;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGINT);
	sigaddset(&wanted, SIGTERM);
	sigaddset(&wanted, SIGCHLD);
	if (wants_usr2)
		sigaddset(&wanted, SIGUSR2);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&wanted, SIGHUP);
	/* If it were ignored, the workload's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	blocked = wanted;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &signals->before);
	signals->fd = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
	return signals->fd < 0 ? error__system(errno, "cannot watch for signals") : NULL;
}

bool signals__collect(struct signals *signals)
{
	struct signalfd_siginfo info;
	bool has_usr2 = false;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		has_usr2 |= info.ssi_signo == SIGUSR2;
		if (info.ssi_signo == SIGCHLD || info.ssi_signo == SIGUSR2)
			continue;
		signals->has_stopped = true;
		signals->stop_signal = (int)info.ssi_signo;
	}
	return has_usr2;
}

void signals__allow_stop(struct signals *signals)
{
	sigset_t stoppers;

	signals__collect(signals);
	sigemptyset(&stoppers);
	sigaddset(&stoppers, SIGINT);
	sigprocmask(SIG_UNBLOCK, &stoppers, NULL);
}

void signals__close(struct signals *signals)
{
	cleanup__close(&signals->fd);
}
