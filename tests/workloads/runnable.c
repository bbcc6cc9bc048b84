// Makes many threads runnable at once. Prints the CPU time that they spent in `spin` and the elapsed time, in seconds.
//
// usage: runnable THREAD_COUNT CPU_SECONDS [yield]
//
// The threads share CPU_SECONDS equally. With "yield" each calls sched_yield about every 20 microseconds.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define STACK_SIZE ((size_t)128 << 10)
#ifndef ITERATIONS_PER_CHECK
#define ITERATIONS_PER_CHECK 20000
#endif

static pthread_barrier_t start_barrier;
static long long cpu_ns_per_thread;
static atomic_llong total_cpu_ns;
static int yields;

static long long read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static __attribute__((noinline)) void spin(void)
{
	for (volatile int i = 0; i < ITERATIONS_PER_CHECK; i++)
		continue;
}

static void *run_thread(void *unused)
{
	pthread_barrier_wait(&start_barrier);

	long long start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID), used_ns;

	do {
		spin();
		if (yields)
			sched_yield();
		used_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	} while (used_ns < cpu_ns_per_thread);
	total_cpu_ns += used_ns;
	return unused;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;

	int thread_count = (int)strtol(argv[1], NULL, 10);
	pthread_t *threads = calloc((size_t)thread_count, sizeof(*threads));
	pthread_attr_t attributes;

	cpu_ns_per_thread = (long long)(strtod(argv[2], NULL) * 1e9 / thread_count);
	yields = argc > 3;
	pthread_barrier_init(&start_barrier, NULL, (unsigned int)thread_count);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);

	long long start_ns = read_clock(CLOCK_MONOTONIC);

	for (int i = 0; i < thread_count; i++) {
		if (pthread_create(&threads[i], &attributes, run_thread, NULL))
			exit(1);
	}
	for (int i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	printf("%.3f %.3f\n", (double)total_cpu_ns / 1e9, (double)(read_clock(CLOCK_MONOTONIC) - start_ns) / 1e9);
	return 0;
}
