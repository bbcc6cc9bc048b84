#include "util/object/live-jit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/table.h"
#include "util/base/thread.h"
#include "util/object/mapped-file.h"
#include "util/sys/kernel-files.h"

/* Of all copies. A file that does not fit can be read only by its path. */
#define MAX_TOTAL_SIZE (UINT64_C(256) << 20)
#define STOP_EVENT 0 /* in place of a pid */

struct jit_process {
	s32 key;     /* the pid */
	s32 own_pid; /* in its namespace */
	uid_t owner;
	bool has_private_tmp;
	int pidfd, tmp_fd, dump_fd; /* each is -1 after the exit, and before Linux 5.3, which has no pidfd */
	u64 exit_time;		    /* or 0 */
	struct buffer copies[JIT_FILE_NR_KINDS];
};

struct live_jit {
	pthread_mutex_t lock;
	TABLE(struct jit_process) processes;
	u64 total_size;
	int epoll_fd, stop_fd;
	pthread_t thread;
	bool has_thread;
};

static void close_descriptors(struct jit_process *process)
{
	cleanup__close(&process->pidfd);
	cleanup__close(&process->tmp_fd);
	cleanup__close(&process->dump_fd);
}

static void free_copies(struct live_jit *jit, struct jit_process *process)
{
	for (size_t kind = 0; kind < JIT_FILE_NR_KINDS; kind++) {
		jit->total_size -= process->copies[kind].count;
		buffer__free(&process->copies[kind]);
	}
}

static char *format_tmp_path(s32 pid)
{
	return memory__format("%s/%d/root/tmp", procfs__root(), pid);
}

static int open_original(const struct jit_process *process, enum jit_file_kind kind)
{
	if (kind == JIT_FILE_DUMP)
		return fcntl(process->dump_fd, F_DUPFD_CLOEXEC, 0);

	AUTO_FREE char *directory =
		process->has_private_tmp ? format_tmp_path(process->key) : memory__copy_string("/tmp");
	AUTO_FREE char *path = memory__format("%s/perf-%d.map", directory, process->own_pid);

	if (process->tmp_fd >= 0)
		return file__open_owned(process->tmp_fd, basename(path), process->owner);
	return file__open_owned(AT_FDCWD, path, process->owner);
}

static void copy_file(int fd, u64 max_size, struct buffer *copy)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || (u64)status.st_size > max_size)
		return;
	vector__reserve(copy, (size_t)status.st_size);
	file__read_at(fd, copy->items, (size_t)status.st_size, 0, &copy->count);
}

/* Only this thread ends an entry's descriptors, so they stay valid while it copies without the lock. */
static void handle_exit(struct live_jit *jit, s32 pid)
{
	pthread_mutex_lock(&jit->lock);

	struct jit_process process = *table__intern(&jit->processes, &pid);
	u64 available_size = MAX_TOTAL_SIZE - jit->total_size;

	pthread_mutex_unlock(&jit->lock);
	for (enum jit_file_kind kind = 0; kind < JIT_FILE_NR_KINDS; kind++) {
		AUTO_CLOSE int fd = open_original(&process, kind);

		copy_file(fd, available_size, &process.copies[kind]);
		available_size -= process.copies[kind].count;
	}
	pthread_mutex_lock(&jit->lock);

	struct jit_process *entry = table__intern(&jit->processes, &pid);

	for (size_t kind = 0; kind < JIT_FILE_NR_KINDS; kind++) {
		entry->copies[kind] = process.copies[kind];
		jit->total_size += process.copies[kind].count;
	}
	entry->exit_time = clock__now();
	close_descriptors(entry);
	pthread_mutex_unlock(&jit->lock);
}

static void *watch_exits(void *argument)
{
	struct live_jit *jit = argument;
	struct epoll_event event;

	pthread_setname_np(pthread_self(), "prof-jit");
	for (;;) {
		if (epoll_wait(jit->epoll_fd, &event, 1, -1) != 1)
			continue;
		if (event.data.u32 == STOP_EVENT)
			return NULL;
		handle_exit(jit, (s32)event.data.u32);
	}
}

static bool watch_descriptor(struct live_jit *jit, int fd, s32 pid)
{
	return !epoll_ctl(jit->epoll_fd, EPOLL_CTL_ADD, fd,
			  &(struct epoll_event){ .events = EPOLLIN | EPOLLONESHOT, .data.u32 = (u32)pid });
}

/* Returns a pidfd whose exit is handled, or -1. */
static int watch_process(struct live_jit *jit, s32 pid)
{
	AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (jit->epoll_fd < 0) {
		jit->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
		jit->stop_fd = eventfd(0, EFD_CLOEXEC);
		jit->has_thread = watch_descriptor(jit, jit->stop_fd, STOP_EVENT) &&
				  !thread__start(&jit->thread, NULL, watch_exits, jit);
	}
	return jit->has_thread && watch_descriptor(jit, pidfd, pid) ? cleanup__take_fd(&pidfd) : -1;
}

/* Returns NULL if the process has exited. */
static struct jit_process *add_process(struct live_jit *jit, s32 pid)
{
	AUTO_FREE char *tmp_path = format_tmp_path(pid);
	struct stat process_tmp, own_tmp;
	struct task_status status;

	if (!error__succeeded(procfs__read_task(pid, &status)))
		return NULL;

	struct jit_process *process = table__intern(&jit->processes, &pid);

	free_copies(jit, process);
	*process = (struct jit_process){ .key = pid,
					 .own_pid = status.own_pid,
					 .owner = status.owner,
					 .pidfd = watch_process(jit, pid),
					 .tmp_fd = -1,
					 .dump_fd = -1 };
	process->has_private_tmp =
		!stat(tmp_path, &process_tmp) && (stat("/tmp", &own_tmp) || own_tmp.st_dev != process_tmp.st_dev ||
						  own_tmp.st_ino != process_tmp.st_ino);
	/* The perf map may appear at any time, and the namespace may end with the process. */
	if (process->has_private_tmp && process->pidfd >= 0)
		process->tmp_fd = open(tmp_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return process;
}

bool live_jit__add_mapping(struct live_jit *jit, const struct mmap_record *mmap)
{
	pthread_mutex_lock(&jit->lock);

	struct jit_process *process = table__find(&jit->processes, &mmap->pid);
	bool is_new = !process || process->exit_time;

	if (is_new)
		process = add_process(jit, mmap->pid);
	if (process && process->pidfd >= 0 && process->dump_fd < 0 && mmap_record__is_jitdump(mmap))
		process->dump_fd = mapped_file__open(mmap, 0);
	pthread_mutex_unlock(&jit->lock);
	return is_new && process;
}

int live_jit__open(struct live_jit *jit, s32 pid, enum jit_file_kind kind)
{
	int fd = -1;

	pthread_mutex_lock(&jit->lock);

	const struct jit_process *process = table__find(&jit->processes, &pid);

	if (process && process->copies[kind].count)
		fd = file__open_anonymous(process->copies[kind].items, process->copies[kind].count);
	else if (process)
		fd = open_original(process, kind);
	pthread_mutex_unlock(&jit->lock);
	return fd;
}

void live_jit__expire(struct live_jit *jit, u64 time)
{
	typeof(jit->processes) kept = { 0 };

	pthread_mutex_lock(&jit->lock);
	for_each_item(process, &jit->processes) {
		if (process->pidfd < 0 && !process->exit_time && kill(process->key, 0) && errno == ESRCH)
			process->exit_time = clock__now();
		if (process->exit_time && process->exit_time < time)
			free_copies(jit, process);
		else
			*table__intern(&kept, &process->key) = *process;
	}
	table__free(&jit->processes);
	jit->processes = kept;
	pthread_mutex_unlock(&jit->lock);
}

struct live_jit *live_jit__new(void)
{
	struct live_jit *jit = NEW(struct live_jit);

	thread__init_inheriting_mutex(&jit->lock);
	jit->epoll_fd = jit->stop_fd = -1;
	return jit;
}

void live_jit__free(struct live_jit *jit)
{
	if (jit->has_thread) {
		eventfd_write(jit->stop_fd, 1);
		pthread_join(jit->thread, NULL);
	}
	for_each_item(process, &jit->processes) {
		close_descriptors(process);
		free_copies(jit, process);
	}
	table__free(&jit->processes);
	cleanup__close(&jit->epoll_fd);
	cleanup__close(&jit->stop_fd);
	free(jit);
}
