// Does an exact amount of one kind of work. Build it with -no-pie, so that `watched` has a known address.
//
// usage: known-work calls|faults|writes COUNT
//        known-work threads COUNT    a chain of threads, each of which starts the next; after a line on stdin, each
//                                    that is alive calls getppid, and the number of calls is printed
//        known-work blocked CMD...   runs a command under a seccomp filter that refuses perf_event_open
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define I386_PERF_EVENT_OPEN 336

volatile int watched;
static atomic_int is_released, nr_started, nr_calls;

static void start_thread(void);

static void *link_of_chain(void *unused)
{
	usleep(50);
	if (!is_released)
		start_thread();
	if (!is_released)
		usleep(10000);
	if (is_released) {
		getppid();
		nr_calls++;
	}
	nr_started--;
	return unused;
}

static void start_thread(void)
{
	pthread_t thread;

	nr_started++;
	if (pthread_create(&thread, NULL, link_of_chain, NULL))
		exit(1);
	pthread_detach(thread);
}

static int make_threads(long count)
{
	while (count--)
		start_thread();
	puts("ready");
	fflush(stdout);
	getchar();
	is_released = 1;
	while (nr_started)
		usleep(1000);
	return printf("%d\n", nr_calls) < 0;
}

static int run_blocked(char **command)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, I386_PERF_EVENT_OPEN, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		     &(struct sock_fprog){ sizeof(steps) / sizeof(steps[0]), steps }) ||
	       execvp(command[0], command);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	if (!strcmp(argv[1], "blocked"))
		return run_blocked(argv + 2);

	long count = strtol(argv[2], NULL, 10), page = getpagesize();
	char *memory = mmap(NULL, (size_t)((count + 1) * page), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (!strcmp(argv[1], "threads"))
		return make_threads(count);
	madvise(memory, (size_t)((count + 1) * page), MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++) {
		if (*argv[1] == 'c')
			getppid();
		else if (*argv[1] == 'f')
			memory[i * page] = 1;
		else
			watched = 1;
	}
	return 0;
}
