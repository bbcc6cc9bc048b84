// Takes the place of util/base/pool.c, to measure what more CPUs would gain. It runs each task on the calling thread,
// as the worker that would be free first, and times it.
//
// At exit it prints three CPU times in milliseconds: as it ran, with a CPU for each worker, and with one for each task.
// An errand has a CPU of its own in both. They leave out the cost of waking threads and of sharing memory.
#include <stdio.h>
#include <time.h>

#include "util/base/memory.h"
#include "util/base/pool.h"

struct pool {
	u32 nr_workers;
	double errands_end_by_workers, errands_end_by_tasks;
};

static double saved_by_workers, saved_by_tasks;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

__attribute__((destructor)) static void print_times(void)
{
	double all = now();

	fprintf(stderr, "model: %.2f %.2f %.2f\n", all, all - saved_by_workers, all - saved_by_tasks);
}

struct pool *pool__new(u32 nr_workers)
{
	struct pool *pool = NEW(struct pool);

	pool->nr_workers = MAX(nr_workers, 1);
	return pool;
}

u32 pool__size(const struct pool *pool)
{
	return pool->nr_workers;
}

void pool__run(struct pool *pool, size_t nr_tasks, pool_task *task, void *context)
{
	double busy_until[POOL_MAX_WORKERS] = { 0 }, start = now(), last = start, longest = 0, end = 0;

	for (size_t i = 0; i < nr_tasks; i++) {
		u32 first_free = 0;

		for (u32 worker = 1; worker < pool->nr_workers; worker++)
			first_free = busy_until[worker] < busy_until[first_free] ? worker : first_free;
		task(context, i, first_free);

		double taken = now() - last;

		last += taken;
		busy_until[first_free] += taken;
		longest = MAX(longest, taken);
		end = MAX(end, busy_until[first_free]);
	}
	saved_by_workers += last - start - end;
	saved_by_tasks += last - start - longest;
}

void pool__send(struct pool *pool, pool_errand *errand, void *context)
{
	double start = now();

	errand(context);

	double end = now();

	pool->errands_end_by_workers = MAX(pool->errands_end_by_workers, end - saved_by_workers);
	pool->errands_end_by_tasks = MAX(pool->errands_end_by_tasks, end - saved_by_tasks);
	saved_by_workers += end - start;
	saved_by_tasks += end - start;
}

void pool__finish_errands(struct pool *pool)
{
	double time = now();

	saved_by_workers = MIN(saved_by_workers, time - pool->errands_end_by_workers);
	saved_by_tasks = MIN(saved_by_tasks, time - pool->errands_end_by_tasks);
}

void pool__free(struct pool *pool)
{
	free(pool);
}
