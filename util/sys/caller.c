#include "util/sys/caller.h"

#include <errno.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/sys/kernel-files.h"

#define CLOSE_TIMEOUT NSEC_PER_SEC
#define RETRY_INTERVAL_USEC 1000

/* A wrapper's arguments end with those of the command that it runs. */
static bool is_wrapper(s32 pid)
{
	AUTO_BUFFER(ours);
	AUTO_BUFFER(theirs);

	return error__succeeded(procfs__load(&ours, "self/cmdline")) &&
	       error__succeeded(procfs__load(&theirs, "%d/cmdline", pid)) && theirs.count > ours.count &&
	       !memcmp(theirs.items + theirs.count - ours.count, ours.items, ours.count);
}

/* True also if the descriptors of `pid` cannot be read. */
static bool may_have_open(s32 pid, const struct stat *file)
{
	AUTO_FREE id_set descriptors = { 0 };

	if (!error__succeeded(procfs__list_descriptors(pid, &descriptors)))
		return true;
	for (size_t i = 0; i < descriptors.count; i++) {
		AUTO_FREE char *path = memory__format("%s/%d/fd/%d", procfs__root(), pid, descriptors.items[i]);
		struct stat held;

		if (stat(path, &held) ? errno != ENOENT : held.st_dev == file->st_dev && held.st_ino == file->st_ino)
			return true;
	}
	return false;
}

static bool is_running(s32 pid)
{
	AUTO_BUFFER(status);

	if (!error__succeeded(procfs__load(&status, "%d/status", pid)))
		return false;

	const char *state = procfs__find_field(status.items, "State");

	return state && (*state == 'R' || *state == 'D');
}

/* A shell closes its end of a pipe only after the fork, so its descriptors count once it sleeps. */
static bool may_keep_open(s32 pid, const struct stat *file)
{
	for (u64 deadline = clock__now() + CLOSE_TIMEOUT;; usleep(RETRY_INTERVAL_USEC)) {
		bool may_still_close = is_running(pid) && clock__now() < deadline;

		if (!may_have_open(pid, file))
			return false;
		if (!may_still_close)
			return true;
	}
}

bool caller__may_share_file(const struct stat *file)
{
	struct task_status task = { .pid = getpid(), .parent_pid = getppid() };

	while (is_wrapper(task.parent_pid)) {
		if (!error__succeeded(procfs__read_task(task.parent_pid, &task)))
			return true;
	}
	/* sshd closes its end of the pipe as soon as the client's input ends. */
	return getsid(task.pid) == task.pid || may_keep_open(task.parent_pid, file);
}
