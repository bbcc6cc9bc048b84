#include "util/sys/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/base/clock.h"
#include "util/base/file.h"

#define STATUS_NOT_RUN 127

static _Atomic pid_t running_pid;

static void redirect(enum workload_streams streams, int kept_output)
{
	if (streams == STREAMS_OFF_STDOUT)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	for (int fd = STDIN_FILENO; streams == STREAMS_OFF_TERMINAL && fd <= STDERR_FILENO; fd++) {
		if (isatty(fd))
			dup2(fd == STDIN_FILENO ? open("/dev/null", O_RDONLY | O_CLOEXEC) : kept_output, fd);
	}
}

static _Noreturn void run_child(int gate, char **command, const sigset_t *signal_mask)
{
	char go;

	prctl(PR_SET_NAME, WORKLOAD_NAME);

	if (read(gate, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, signal_mask, NULL);
		execvp(command[0], command);
		int code = errno;

		file__write(gate, &code, sizeof(code));
	}
	_exit(STATUS_NOT_RUN);
}

struct error *workload__prepare(struct workload *workload, char **command, const sigset_t *signal_mask,
				enum workload_streams streams)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error__system(errno, "cannot start '%s'", command[0]);
	int kept_output = streams == STREAMS_OFF_TERMINAL ? file__open_temporary() : -1;
	pid_t pid = fork();
	int code = errno;

	if (pid == 0) {
		close(ends[0]);
		redirect(streams, kept_output);
		run_child(ends[1], command, signal_mask);
	}
	close(ends[1]);
	if (pid < 0) {
		cleanup__close(&kept_output);
		close(ends[0]);
		return error__system(code, "cannot start '%s'", command[0]);
	}
	*workload = (struct workload){ .pid = pid, .program = command[0], .gate = ends[0], .kept_output = kept_output };
	return NULL;
}

static struct error *make_exec_error(const char *program, int code)
{
	struct error *error = error__system(code, "cannot run '%s'", program);

	if (code == ENOENT && strchr(program, '/') && !access(program, F_OK))
		return error__advise(error, "The file exists, so its interpreter or dynamic loader is missing.");
	if (code == ENOENT)
		return error__advise(error,
				     strchr(program, '/') ? "Check its path." : "Check its name, or give its path.");
	if (code == EACCES || code == ENOEXEC)
		return error__advise(error, "Check that it is a program that you may run.");
	return error;
}

struct error *workload__start(struct workload *workload)
{
	running_pid = workload->pid;

	int code = file__write(workload->gate, "", 1);
	size_t size;

	/* The child has died. EPIPE would be taken for a reader of the output that has gone. */
	if (code == EPIPE)
		code = ESRCH;
	if (!code)
		file__read(workload->gate, &code, sizeof(code), &size);
	if (code)
		return make_exec_error(workload->program, code);
	workload->was_started = true;
	return NULL;
}

static u64 nanoseconds_of(struct timeval time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_usec * NSEC_PER_USEC;
}

static bool reap(struct workload *workload, int options)
{
	struct rusage usage;
	int status;

	if (!workload->has_ended && wait4(workload->pid, &status, options, &usage) == workload->pid) {
		running_pid = 0;
		workload->has_ended = true;
		workload->status = WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
		workload->user_time = nanoseconds_of(usage.ru_utime);
		workload->system_time = nanoseconds_of(usage.ru_stime);
	}
	return workload->has_ended;
}

bool workload__has_ended(struct workload *workload)
{
	return reap(workload, WNOHANG);
}

void workload__wait(struct workload *workload)
{
	reap(workload, 0);
}

void workload__signal(struct workload *workload, int signal)
{
	if (!workload__has_ended(workload))
		kill(workload->pid, signal);
}

void workload__show_output(struct workload *workload)
{
	char bytes[PIPE_BUF];
	size_t size;

	for (u64 at = 0;
	     workload->pid && !file__read_at(workload->kept_output, bytes, sizeof(bytes), at, &size) && size;
	     at += size)
		file__write(STDOUT_FILENO, bytes, size);
}

void workload__close(struct workload *workload)
{
	if (!workload->pid)
		return;
	cleanup__close(&workload->gate);
	cleanup__close(&workload->kept_output);
	if (!workload->was_started)
		waitpid(workload->pid, NULL, 0);
	if (running_pid == workload->pid)
		running_pid = 0;
	workload->pid = 0;
}

pid_t workload__get_running_pid(void)
{
	return running_pid;
}
