#include "ui/output.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/data/reader.h"

#define FLUSH_SIZE ((size_t)64 << 10)
#define PROGRESS_DELAY (500 * NSEC_PER_MSEC)
#define PROGRESS_INTERVAL (100 * NSEC_PER_MSEC)
#define ERASE_LINE "\r\033[K"
#define DEFAULT_PAGER "less 2>/dev/null || cat"

/* A process has one stdout and one stderr. */
static struct {
	bool is_quiet, wants_pager, forbids_pager, has_written, ignores_closed_reader, shows_progress;
	int fd;
	char *temporary_path, *path;
	void (*abandon)(void);
	pid_t pager_pid; /* 0 if there is no pager */
	int pager_fd;
	struct buffer held_messages;
	u64 next_progress;
	pthread_mutex_t lock; /* a worker may write while another posts a notice */
} state = { .fd = STDOUT_FILENO, .lock = PTHREAD_MUTEX_INITIALIZER };

static void write_stderr(const char *text)
{
	file__write(STDERR_FILENO, text, strlen(text));
}

static void erase_progress(void)
{
	if (state.shows_progress)
		write_stderr(ERASE_LINE);
	state.shows_progress = false;
}

static void show_messages(void)
{
	erase_progress();
	write_stderr(buffer__text(&state.held_messages));
	buffer__free(&state.held_messages);
}

void output__message(const char *prefix, const char *text)
{
	pthread_mutex_lock(&state.lock);
	buffer__add_text(&state.held_messages, prefix);
	text__add_name(&state.held_messages, text);
	buffer__add_char(&state.held_messages, '\n');
	if (!state.pager_pid && !state.abandon)
		show_messages();
	pthread_mutex_unlock(&state.lock);
}

static void show_notice(enum notice_level level, const char *message)
{
	if (!state.is_quiet || level == NOTICE_LOSS)
		output__message(level == NOTICE_INFO ? "info: " : "prof: warning: ", message);
}

static void show_progress(u64 done, u64 total)
{
	u64 now = clock__now();
	AUTO_BUFFER(line);

	if (!state.next_progress)
		state.next_progress = now + PROGRESS_DELAY;
	if (now < state.next_progress || state.is_quiet)
		return;
	state.next_progress = now + PROGRESS_INTERVAL;
	if (!isatty(STDERR_FILENO) || (state.has_written && output__is_terminal()))
		return;
	buffer__format(&line, ERASE_LINE "Reading: %" PRIu64 " MB", done >> 20);
	if (total)
		buffer__format(&line, " of %" PRIu64, total >> 20);
	pthread_mutex_lock(&state.lock);
	write_stderr(buffer__text(&line));
	state.shows_progress = true;
	pthread_mutex_unlock(&state.lock);
}

void output__prepare_abrupt_exit(void)
{
	if (state.abandon)
		state.abandon();
	erase_progress();
	if (state.temporary_path && state.fd >= 0)
		unlink(state.temporary_path);
}

static void die_of_exhaustion(void)
{
	output__prepare_abrupt_exit();
	write_stderr("prof: out of memory\n");
	_exit(EXIT_FAILURE);
}

static void ignore_signal(int number)
{
}

/* Makes a write to a closed pipe fail with EPIPE. Unlike SIG_IGN, a handler does not pass to a workload. */
static void catch_sigpipe(void)
{
	struct sigaction previous;

	if (!sigaction(SIGPIPE, NULL, &previous) && previous.sa_handler == SIG_DFL)
		signal(SIGPIPE, ignore_signal);
}

void output__init(void)
{
	catch_sigpipe();
	notice__set_handlers(show_notice, show_progress);
	memory__on_exhaustion(die_of_exhaustion);
}

void output__set_quiet(bool is_quiet)
{
	state.is_quiet = is_quiet;
}

void output__use_pager(void)
{
	state.wants_pager = true;
}

void output__forbid_pager(void)
{
	state.forbids_pager = true;
}

static struct error *check_not_recording(const char *path)
{
	return data_reader__is_recording(path) ? error__usage("-o: %s is a recording, and would be lost", path) : NULL;
}

struct error *output__redirect(const char *path)
{
	struct stat status;
	bool exists = file__may_follow(path) && !stat(path, &status);
	mode_t mask = umask(0);

	umask(mask);
	if (text__equal(path, DATA_STANDARD_STREAM))
		return NULL;
	TRY(check_not_recording(path));
	if (exists && !S_ISREG(status.st_mode)) {
		state.fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		state.path = exists ? realpath(path, NULL) : memory__copy_string(path);
		state.temporary_path = memory__format("%s.XXXXXX", state.path ? state.path : path);
		state.fd = mkostemp(state.temporary_path, O_CLOEXEC);
		if (state.fd >= 0)
			fchmod(state.fd, exists ? status.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
	}
	return state.fd < 0 ? error__system(errno, "cannot write %s", path) : NULL;
}

struct error *output__publish(void)
{
	/* A recorder may have taken the path since it was checked. */
	if (state.temporary_path)
		TRY(check_not_recording(state.path));
	if (state.temporary_path && rename(state.temporary_path, state.path))
		return error__system(errno, "cannot write %s", state.path);
	free(TAKE(state.temporary_path));
	return NULL;
}

void output__lend_terminal(void (*abandon)(void))
{
	pthread_mutex_lock(&state.lock);
	state.abandon = abandon;
	show_messages();
	pthread_mutex_unlock(&state.lock);
}

bool output__is_terminal(void)
{
	return isatty(state.fd);
}

bool output__wants_color(void)
{
	const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return output__is_terminal() && !(no_color && *no_color) && terminal && !text__equal(terminal, "dumb");
}

/* Unlike popen(), it yields the pid, for which the crash handler waits. */
static void spawn_pager(char *command)
{
	char shell[] = "sh", option[] = "-c";
	char *arguments[] = { shell, option, command, NULL };
	posix_spawn_file_actions_t actions;
	int pipe_fds[2];

	if (pipe2(pipe_fds, O_CLOEXEC))
		return;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, pipe_fds[0], STDIN_FILENO);
	if (posix_spawn(&state.pager_pid, "/bin/sh", &actions, NULL, arguments, environ))
		close(pipe_fds[1]);
	else
		state.pager_fd = pipe_fds[1];
	posix_spawn_file_actions_destroy(&actions);
	close(pipe_fds[0]);
}

pid_t output__get_pager_pid(void)
{
	return state.pager_pid;
}

static void start_pager(void)
{
	char default_command[] = DEFAULT_PAGER;
	char *command = getenv("PERF_PAGER") ? getenv("PERF_PAGER") : getenv("PAGER");

	if (!state.wants_pager || state.forbids_pager || !output__is_terminal() || (command && !*command))
		return;
	setenv("LESS", "FRSX", false);
	spawn_pager(command ? command : default_command);
	/* Ctrl-C belongs to the pager, and dying under it would leave the terminal to two readers. */
	if (state.pager_pid)
		signal(SIGINT, SIG_IGN);
}

struct error *output__write(const void *bytes, size_t size)
{
	if (!size)
		return NULL;
	pthread_mutex_lock(&state.lock);
	if (!state.has_written) {
		erase_progress();
		start_pager();
	}
	state.has_written = true;
	pthread_mutex_unlock(&state.lock);
	int code = file__write(state.pager_pid ? state.pager_fd : state.fd, bytes, size);

	if (code == EPIPE && state.ignores_closed_reader)
		return NULL;
	return code ? error__system(code, "cannot write the output") : NULL;
}

struct error *output__flush(struct buffer *text)
{
	size_t size = text->count;

	text->count = 0;
	return output__write(text->items, size);
}

struct error *output__flush_some(struct buffer *text)
{
	return text->count >= FLUSH_SIZE ? output__flush(text) : NULL;
}

void output__ignore_closed_reader(void)
{
	state.ignores_closed_reader = true;
}

void output__finish(void)
{
	if (state.temporary_path && state.fd >= 0)
		unlink(state.temporary_path);
	free(TAKE(state.temporary_path));
	free(TAKE(state.path));
	if (state.pager_pid) {
		close(state.pager_fd);
		while (waitpid(state.pager_pid, NULL, 0) < 0 && errno == EINTR)
			continue;
		state.pager_pid = 0;
	}
	show_messages();
}
