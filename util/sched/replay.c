#include "util/sched/replay.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "util/base/futex.h"
#include "util/base/thread.h"
#include "util/sched/replay-burn.h"
#include "util/sched/replay-placement.h"

#define STACK_SIZE ((size_t)128 << 10)
#define CALIBRATION_ROUNDS 20
#define EXIT_CALIBRATION_ROUNDS 5
#define CALIBRATION_SLEEP (100 * NSEC_PER_USEC)
#define TEST_TIME NSEC_PER_MSEC
#define MAX_YIELDS 2

enum wakeup_state {
	WAKEUP_PENDING,
	WAKEUP_AWAITED, /* a thread sleeps on its futex */
	WAKEUP_GIVEN,
	WAKEUP_TAKEN /* the thread that slept on it has run again */
};

struct wakeup {
	_Atomic u32 state; /* an enum wakeup_state */
	_Atomic u64 given_at;
	struct replay_thread *sleeper; /* valid in the state WAKEUP_AWAITED */
};

struct replay_thread {
	struct replay *replay;
	const struct replay_task *task;
	pid_t tid;
	struct placement placement;
	s32 wakeup_cpu; /* where its waker must pin it, or NO_CPU */
	struct cpu_burner burner;
	const struct step *first_step;
	bool has_start_time;	    /* so the parent gives `start_wakeup` */
	u64 start_time;		    /* from the start of a run */
	struct wakeup start_wakeup; /* of a forked thread, only the time at which its creation returned */
	u64 delay, nr_delays;	    /* in the last run */
};

struct replay {
	const struct replay_plan *plan;
	struct replay_calibration calibration;
	struct placement_limits limits;
	u64 exit_overhead; /* the CPU time that a thread uses after its last step */
	struct replay_thread *threads;
	VECTOR(struct replay_thread *) by_start_time;
	struct wakeup *wakeups;
	_Atomic u32 is_stopping;
	_Atomic int thread_errno; /* of a pthread_create that failed */
	/* The parent holds one count of each while it adds more. Whoever drops the last count posts the semaphore. */
	struct countdown {
		_Atomic u32 count;
		sem_t semaphore;
	} unready_threads, live_threads;
};

static void countdown__drop(struct countdown *countdown)
{
	if (--countdown->count == 0)
		sem_post(&countdown->semaphore);
}

static void countdown__drop_and_wait(struct countdown *countdown)
{
	countdown__drop(countdown);
	thread__wait(&countdown->semaphore);
}

static void sleep_for(struct replay *replay, u64 duration)
{
	if (duration)
		futex__wait_for(&replay->is_stopping, 0, duration - MIN(duration, replay->calibration.sleep_overhead));
}

static void sleep_on_timer(struct replay_thread *thread, const struct step *step)
{
	placement__follow_step(&thread->placement, step);
	placement__set_nonpreempting(&thread->placement, false);

	u64 start = clock__now();

	sleep_for(thread->replay, step->argument);
	cpu_burner__add_sleep(&thread->burner, start, start + step->argument);
}

/* The waker pins `thread` to `cpu`, which costs no switch while it sleeps. */
static void await_wakeup(struct replay_thread *thread, struct wakeup *wakeup, s32 cpu)
{
	u32 state = WAKEUP_PENDING;

	thread->wakeup_cpu = cpu;
	wakeup->sleeper = thread;
	if (!atomic_compare_exchange_strong(&wakeup->state, &state, WAKEUP_AWAITED))
		return;

	u64 start = clock__now();

	/* If it is stopping, replay__interrupt may have passed this wakeup already. */
	while (wakeup->state == WAKEUP_AWAITED && !thread->replay->is_stopping)
		futex__wait(&wakeup->state, WAKEUP_AWAITED);
	atomic_store_explicit(&wakeup->state, WAKEUP_TAKEN, memory_order_relaxed);
	cpu_burner__add_sleep(&thread->burner, start, wakeup->given_at);
}

/*
 * In the recording, the other task of `wakeup` had acted on it before `step`. If its thread has not, it is probably
 * queued behind the calling one.
 */
static void yield_if_early(const struct replay *replay, const struct step *step, const struct wakeup *wakeup)
{
	if (!step->yields_if_early || !replay->limits.follows_cpus)
		return;
	for (int round = 0; round < MAX_YIELDS && wakeup->state == WAKEUP_PENDING; round++)
		sched_yield();
}

static void wait_for_task(struct replay_thread *thread, const struct step *step)
{
	struct wakeup *wakeup = &thread->replay->wakeups[step->argument];

	yield_if_early(thread->replay, step, wakeup);
	if (wakeup->state != WAKEUP_GIVEN) {
		placement__set_nonpreempting(&thread->placement, step->is_nonpreempting);
		await_wakeup(thread, wakeup, step->cpu);
	}
	/* This does nothing if the waker has pinned the thread. */
	if (!thread->replay->is_stopping)
		placement__follow_step(&thread->placement, step);
}

static void give_wakeup(struct wakeup *wakeup)
{
	atomic_store_explicit(&wakeup->given_at, clock__now(), memory_order_relaxed);
	if (atomic_exchange(&wakeup->state, WAKEUP_GIVEN) == WAKEUP_AWAITED)
		futex__wake_all(&wakeup->state);
}

static void wake_task(struct replay *replay, const struct step *step)
{
	struct wakeup *wakeup = &replay->wakeups[step->argument];

	yield_if_early(replay, step, wakeup);
	if (wakeup->state == WAKEUP_AWAITED)
		placement__pin(&wakeup->sleeper->placement, wakeup->sleeper->tid, wakeup->sleeper->wakeup_cpu);
	give_wakeup(wakeup);
	if (step->is_preempted && replay->limits.follows_cpus && wakeup->state != WAKEUP_TAKEN)
		sched_yield();
}

/* Returns how many times the calling thread has left a CPU. */
static u64 count_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return (u64)usage.ru_nvcsw + (u64)usage.ru_nivcsw;
}

static void *run_thread(void *argument);

/* `inherited` is the placement of the calling thread. On failure, stops the replay. */
static void create_thread(struct replay_thread *thread, const struct placement *inherited)
{
	struct replay *replay = thread->replay;
	pthread_attr_t attributes;
	pthread_t handle;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	thread->placement = *inherited;
	if (replay->limits.follows_cpus && thread->task->first_cpu != inherited->pinned_cpu) {
		cpu_set_t affinity = placement_limits__get_affinity(&replay->limits, thread->task->first_cpu);

		pthread_attr_setaffinity_np(&attributes, sizeof(affinity), &affinity);
		thread->placement.pinned_cpu = thread->task->first_cpu;
	}
	replay->live_threads.count++;
	replay->unready_threads.count += !thread->task->is_forked;

	int code = thread__start(&handle, &attributes, run_thread, thread);

	pthread_attr_destroy(&attributes);
	if (!code)
		return;
	replay->live_threads.count--;
	replay->unready_threads.count -= !thread->task->is_forked;
	replay->thread_errno = code;
	replay__interrupt(replay);
}

static void take_step(struct replay_thread *thread, const struct step *step)
{
	struct replay *replay = thread->replay;

	switch (step->kind) {
	case STEP_SLEEP:
		sleep_on_timer(thread, step);
		break;
	case STEP_WAIT:
		wait_for_task(thread, step);
		break;
	case STEP_WAKE:
		wake_task(replay, step);
		break;
	case STEP_FORK:
		create_thread(&replay->threads[step->argument], &thread->placement);
		replay->threads[step->argument].start_wakeup.given_at = clock__now();
		break;
	default:
		placement__follow_step(&thread->placement, step);
		break;
	}
}

static void follow_steps(struct replay_thread *thread)
{
	struct replay *replay = thread->replay;
	u64 last_goal = elapsed(replay->exit_overhead, vector__last(&thread->task->steps)->cpu_time);

	for (const struct step *step = thread->first_step; step->kind != STEP_END && !replay->is_stopping; step++) {
		cpu_burner__burn(&thread->burner, MIN(step->cpu_time, last_goal), &replay->is_stopping);
		take_step(thread, step);
	}
	cpu_burner__burn_exactly(&thread->burner, last_goal, &replay->is_stopping);
}

static void *run_thread(void *argument)
{
	struct replay_thread *thread = argument;
	struct replay *replay = thread->replay;
	u64 created_at = thread->start_wakeup.given_at, nr_setup_switches = 0;

	cpu_burner__init(&thread->burner, 0);
	thread->delay = thread->task->is_forked && created_at ? elapsed(created_at, clock__now()) : 0;
	thread->tid = gettid();
	prctl(PR_SET_NAME, thread->task->task->name);
	placement__set_nice(&thread->placement, thread->task->nice);
	if (!thread->task->is_forked) {
		countdown__drop(&replay->unready_threads);
		nr_setup_switches = count_switches();
		cpu_burner__init(&thread->burner, cpu_burner__read_clock());
	}
	if (thread->has_start_time)
		await_wakeup(thread, &thread->start_wakeup, NO_CPU);
	follow_steps(thread);
	thread->delay += thread->burner.delay;
	/* A forked thread's first switch-in follows no switch-out. */
	thread->nr_delays = count_switches() - nr_setup_switches + thread->task->is_forked;
	/* This charges the time since the last tick to the process clock, which the parent reads next. */
	cpu_burner__read_clock();
	countdown__drop(&replay->live_threads);
	return NULL;
}

static void *read_final_cpu_time(void *result)
{
	*(u64 *)result = cpu_burner__read_clock();
	return NULL;
}

static u64 read_other_threads_cpu_time(void)
{
	u64 process_time = clock__read(CLOCK_PROCESS_CPUTIME_ID);

	return elapsed(cpu_burner__read_clock(), process_time);
}

static int compare_times(const void *left, const void *right)
{
	return COMPARE(*(const u64 *)left, *(const u64 *)right);
}

/* Returns the median CPU time that a thread uses after its function has returned. */
static u64 measure_exit_overhead(struct replay *replay)
{
	u64 overheads[EXIT_CALIBRATION_ROUNDS] = { 0 };
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (size_t round = 0; round < ARRAY_SIZE(overheads); round++) {
		u64 start = read_other_threads_cpu_time(), final_cpu_time;
		pthread_t handle;

		/* The first run reports the failure. */
		if (thread__start(&handle, &attributes, read_final_cpu_time, &final_cpu_time))
			break;
		pthread_join(handle, NULL);
		/* The kernel ends the join before the thread has finished exiting. */
		sleep_for(replay, CALIBRATION_SLEEP);
		overheads[round] = elapsed(start + final_cpu_time, read_other_threads_cpu_time());
	}
	pthread_attr_destroy(&attributes);
	qsort(overheads, ARRAY_SIZE(overheads), sizeof(*overheads), compare_times);
	return overheads[ARRAY_SIZE(overheads) / 2];
}

static void calibrate(struct replay *replay)
{
	u64 run_overhead = UINT64_MAX, sleep_overhead = UINT64_MAX, start;

	for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
		start = cpu_burner__read_clock();
		run_overhead = MIN(run_overhead, cpu_burner__read_clock() - start);

		start = clock__now();
		sleep_for(replay, CALIBRATION_SLEEP);
		sleep_overhead = MIN(sleep_overhead, elapsed(start + CALIBRATION_SLEEP, clock__now()));
	}
	replay->calibration.run_overhead = run_overhead;
	replay->calibration.sleep_overhead = sleep_overhead;
	replay->exit_overhead = measure_exit_overhead(replay);

	struct cpu_burner burner;

	start = cpu_burner__read_clock();
	cpu_burner__init(&burner, start);
	cpu_burner__burn_exactly(&burner, TEST_TIME, &replay->is_stopping);
	replay->calibration.run_test = cpu_burner__read_clock() - start;
	start = clock__now();
	sleep_for(replay, TEST_TIME);
	replay->calibration.sleep_test = clock__now() - start;
}

/* A thread must not run before its task did, so its first sleep is replaced by its creation or by `start_wakeup`. */
static void plan_start(struct replay_thread *thread)
{
	const struct step *step = thread->task->steps.items;

	thread->first_step = step;
	if (thread->task->is_forked) {
		thread->first_step++;
		return;
	}
	if (step->kind == STEP_WAIT && !step->cpu_time)
		return;
	if (step->kind == STEP_SLEEP && !step->cpu_time) {
		thread->start_time = step->argument;
		thread->first_step++;
	}
	thread->has_start_time = true;
	vector__push(&thread->replay->by_start_time, thread);
}

static int compare_start_times(const void *left, const void *right)
{
	const struct replay_thread *const *a = left, *const *b = right;

	return COMPARE((*a)->start_time, (*b)->start_time);
}

struct replay *replay__new(const struct replay_plan *plan)
{
	struct replay *replay = NEW(struct replay);

	replay->plan = plan;
	replay->threads = NEW_ARRAY(struct replay_thread, plan->tasks.count);
	replay->wakeups = NEW_ARRAY(struct wakeup, (size_t)plan->nr_wakeup_numbers);
	sem_init(&replay->unready_threads.semaphore, 0, 0);
	sem_init(&replay->live_threads.semaphore, 0, 0);
	placement_limits__init(&replay->limits, !plan->uses_any_cpu);
	for (size_t i = 0; i < plan->tasks.count; i++) {
		struct replay_thread *thread = &replay->threads[i];

		thread->replay = replay;
		thread->task = &plan->tasks.items[i];
		plan_start(thread);
	}
	if (replay->by_start_time.count)
		qsort(replay->by_start_time.items, replay->by_start_time.count, sizeof(*replay->by_start_time.items),
		      compare_start_times);
	/* The recorded sleeps hold their slack already. Threads inherit this. */
	prctl(PR_SET_TIMERSLACK, 1UL);
	calibrate(replay);
	return replay;
}

const struct replay_calibration *replay__calibration(const struct replay *replay)
{
	return &replay->calibration;
}

/* Creates the threads of the tasks that no replayed task forked, and waits until each is about to sleep. */
static void create_initial_threads(struct replay *replay)
{
	for (u64 i = 0; i < replay->plan->nr_wakeup_numbers; i++)
		atomic_store_explicit(&replay->wakeups[i].state, WAKEUP_PENDING, memory_order_relaxed);
	replay->unready_threads.count = replay->live_threads.count = 1;
	for (size_t i = 0; i < replay->plan->tasks.count && !replay->is_stopping; i++) {
		replay->threads[i].start_wakeup.state = WAKEUP_PENDING;
		replay->threads[i].start_wakeup.given_at = 0;
		if (!replay->threads[i].task->is_forked)
			create_thread(&replay->threads[i],
				      &(struct placement){ .limits = &replay->limits, .pinned_cpu = NO_CPU });
	}
	countdown__drop_and_wait(&replay->unready_threads);
}

struct error *replay__run(struct replay *replay, struct replay_run *run)
{
	create_initial_threads(replay);

	u64 start = clock__now(), parent_start = cpu_burner__read_clock();
	u64 tasks_start = read_other_threads_cpu_time();

	for_each_item(thread, &replay->by_start_time) {
		sleep_for(replay, elapsed(clock__now() - start, (*thread)->start_time));
		give_wakeup(&(*thread)->start_wakeup);
	}
	countdown__drop_and_wait(&replay->live_threads);
	*run = (struct replay_run){ .wall_time = clock__now() - start,
				    .parent_cpu_time = cpu_burner__read_clock() - parent_start };
	run->task_cpu_time = elapsed(tasks_start, read_other_threads_cpu_time());
	if (replay->thread_errno)
		return error__advise(error__system(replay->thread_errno, "cannot start threads for all %zu tasks",
						   replay->plan->tasks.count),
				     "Raise 'ulimit -u' or 'ulimit -v', or replay a shorter recording.");
	for (size_t i = 0; i < replay->plan->tasks.count; i++) {
		run->delay += replay->threads[i].delay;
		run->nr_delays += replay->threads[i].nr_delays;
	}
	return NULL;
}

bool replay__is_interrupted(const struct replay *replay)
{
	return replay->is_stopping;
}

void replay__interrupt(struct replay *replay)
{
	int saved_errno = errno;

	replay->is_stopping = true;
	futex__wake_all(&replay->is_stopping);
	for (u64 i = 0; i < replay->plan->nr_wakeup_numbers; i++)
		give_wakeup(&replay->wakeups[i]);
	errno = saved_errno;
}

void replay__free(struct replay *replay)
{
	if (!replay)
		return;
	sem_destroy(&replay->unready_threads.semaphore);
	sem_destroy(&replay->live_threads.semaphore);
	vector__free(&replay->by_start_time);
	free(replay->threads);
	free(replay->wakeups);
	free(replay);
}
