#include "util/base/pool.h"

#include <pthread.h>
#include <sched.h>

#include "util/base/clock.h"
#include "util/base/futex.h"
#include "util/base/thread.h"
#include "util/base/vector.h"

/* Waking an idle CPU costs about as much as a slice of work, so a thread waits awake this long first. */
#define SPIN_TIME (300 * NSEC_PER_USEC)

/* A counter that threads wait to see change. */
struct beacon {
	_Atomic u32 value, nr_sleepers;
};

struct worker {
	struct pool *pool;
	pthread_t thread;
};

struct errand {
	pool_errand *call;
	void *context;
};

struct pool {
	u32 nr_workers, nr_started;
	struct worker workers[POOL_MAX_WORKERS];

	/* Written between runs; read only by a thread that holds a task. */
	pool_task *task;
	void *context;
	size_t nr_tasks;

	_Atomic size_t nr_unclaimed, nr_unfinished;
	struct beacon begun, ended;
	atomic_bool closing;

	pthread_mutex_t errands_lock;
	VECTOR(struct errand) errands;
	_Atomic size_t nr_errands_waiting; /* the last ones */
	struct beacon errand_ended;	   /* its value counts them */
};

static void beacon__advance(struct beacon *beacon)
{
	beacon->value++;
	if (beacon->nr_sleepers)
		futex__wake_all(&beacon->value);
}

static void beacon__await(struct beacon *beacon, u32 seen)
{
	for (u64 until = clock__now() + SPIN_TIME; beacon->value == seen && clock__now() < until;)
		sched_yield();
	beacon->nr_sleepers++;
	while (beacon->value == seen)
		futex__wait(&beacon->value, seen);
	beacon->nr_sleepers--;
}

static void run_tasks(struct pool *pool, u32 worker)
{
	for (size_t left = pool->nr_unclaimed; left;) {
		if (!atomic_compare_exchange_weak(&pool->nr_unclaimed, &left, left - 1))
			continue;
		pool->task(pool->context, pool->nr_tasks - left, worker);
		if (--pool->nr_unfinished == 0)
			beacon__advance(&pool->ended);
		left = pool->nr_unclaimed;
	}
}

static void run_errands(struct pool *pool)
{
	while (pool->nr_errands_waiting) {
		struct errand errand = { 0 };

		pthread_mutex_lock(&pool->errands_lock);
		if (pool->nr_errands_waiting)
			errand = pool->errands.items[pool->errands.count - pool->nr_errands_waiting--];
		pthread_mutex_unlock(&pool->errands_lock);
		if (!errand.call)
			return;
		errand.call(errand.context);
		beacon__advance(&pool->errand_ended);
	}
}

static void *worker_main(void *argument)
{
	struct worker *worker = argument;
	struct pool *pool = worker->pool;

	for (;;) {
		u32 seen = pool->begun.value;

		if (pool->closing)
			return NULL;
		run_errands(pool);
		run_tasks(pool, (u32)(worker - pool->workers));
		beacon__await(&pool->begun, seen);
	}
}

/* A thread that cannot be started is done without: the others take its share. */
static void start_workers(struct pool *pool, size_t wanted)
{
	for (; pool->nr_started < wanted; pool->nr_started++) {
		struct worker *worker = &pool->workers[pool->nr_started];

		worker->pool = pool;
		if (thread__start(&worker->thread, NULL, worker_main, worker))
			break;
	}
}

static u32 usable_cpus(void)
{
	cpu_set_t set;

	return sched_getaffinity(0, sizeof(set), &set) ? (u32)sysconf(_SC_NPROCESSORS_ONLN) : (u32)CPU_COUNT(&set);
}

struct pool *pool__new(u32 nr_workers)
{
	struct pool *pool = NEW(struct pool);
	u32 wanted = nr_workers ? nr_workers : usable_cpus();

	pool->nr_workers = MIN(wanted, POOL_MAX_WORKERS);
	pool->nr_started = 1;
	return pool;
}

u32 pool__size(const struct pool *pool)
{
	return pool->nr_workers;
}

void pool__run(struct pool *pool, size_t nr_tasks, pool_task *task, void *context)
{
	size_t wanted = MIN(nr_tasks, pool->nr_workers);
	u32 ended = pool->ended.value;

	if (wanted <= 1) {
		for (size_t i = 0; i < nr_tasks; i++)
			task(context, i, 0);
		return;
	}
	if (pool->nr_started < wanted)
		start_workers(pool, wanted);
	pool->task = task;
	pool->context = context;
	pool->nr_tasks = nr_tasks;
	pool->nr_unfinished = nr_tasks;
	pool->nr_unclaimed = nr_tasks;
	beacon__advance(&pool->begun);
	run_tasks(pool, 0);
	beacon__await(&pool->ended, ended);
}

void pool__send(struct pool *pool, pool_errand *errand, void *context)
{
	pthread_mutex_lock(&pool->errands_lock);
	vector__push(&pool->errands, (struct errand){ errand, context });
	pool->nr_errands_waiting++;
	pthread_mutex_unlock(&pool->errands_lock);
	start_workers(pool, MIN(pool->errands.count - pool->errand_ended.value + 1, pool->nr_workers));
	beacon__advance(&pool->begun);
}

void pool__finish_errands(struct pool *pool)
{
	run_errands(pool);
	for (u32 nr_ended; (nr_ended = pool->errand_ended.value) != pool->errands.count;)
		beacon__await(&pool->errand_ended, nr_ended);
}

void pool__free(struct pool *pool)
{
	if (!pool)
		return;
	pool->closing = true;
	beacon__advance(&pool->begun);
	for (u32 i = 1; i < pool->nr_started; i++)
		pthread_join(pool->workers[i].thread, NULL);
	vector__free(&pool->errands);
	free(pool);
}
