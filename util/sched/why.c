#include "util/sched/why.h"

#define FEW_SHARES 8

static struct why *why_of(struct task_observer *observer)
{
	return CONTAINER_OF(observer, struct why, observer);
}

static u32 holder_of(const struct task *task)
{
	return task ? task->index + HOLDER_FIRST_TASK : HOLDER_IDLE;
}

static ALWAYS_INLINE void advance_clock(struct why *why, u64 now)
{
	u64 passed = elapsed(why->clock, now);

	why->any_idle += why->nr_idle ? passed : 0;
	if (why->nr_idle == 1)
		why->cpus.items[why->idle_cpus_xor].idle_alone += passed;
	why->clock += passed;
}

static ALWAYS_INLINE void set_idle(struct why *why, u32 number, bool is_idle)
{
	struct why_cpu *cpu = vector__at(&why->cpus, number);

	if (cpu->is_idle == is_idle)
		return;
	cpu->is_idle = is_idle;
	*(is_idle ? &cpu->idle_since : &cpu->idle_until) = why->clock;
	why->nr_idle += is_idle ? 1 : -1U;
	why->idle_cpus_xor ^= number;
}

/* It runs while a CPU other than this one is idle. */
static u64 idle_clock(const struct why *why, s32 cpu)
{
	return why->any_idle - (cpu < 0 ? 0 : why->cpus.items[cpu].idle_alone);
}

static int compare_holders(const void *left, const void *right)
{
	return COMPARE(((const struct share *)left)->holder, ((const struct share *)right)->holder);
}

static int compare_times(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return a->time != b->time ? COMPARE(b->time, a->time) : compare_holders(a, b);
}

static void merge_shares(struct wait *wait)
{
	struct share *shares = wait->shares.items;
	size_t kept = 0;

	if (wait->shares.count <= FEW_SHARES)
		return;
	qsort(shares, wait->shares.count, sizeof(*shares), compare_holders);
	for_each_item(share, &wait->shares) {
		if (kept && shares[kept - 1].holder == share->holder)
			shares[kept - 1].time += share->time;
		else
			shares[kept++] = *share;
	}
	wait->nr_merged = wait->shares.count = kept;
}

/* A few shares are kept apart by a search, and many by sorting whenever they have doubled. */
static ALWAYS_INLINE void add_share(struct wait *wait, u32 holder, u64 now)
{
	u64 time = elapsed(wait->shared_until, now);

	wait->shared_until += time;
	for (size_t i = 0; time && i < MIN(wait->shares.count, FEW_SHARES); i++) {
		if (wait->shares.items[i].holder == holder) {
			wait->shares.items[i].time += time;
			return;
		}
	}
	if (time)
		vector__push(&wait->shares, (struct share){ .holder = holder, .time = time });
	if (wait->shares.count > 2 * wait->nr_merged + FEW_SHARES)
		merge_shares(wait);
}

static ALWAYS_INLINE void enqueue(struct why *why, struct wait *wait, s32 cpu)
{
	wait->queue = cpu;
	if (cpu >= 0) {
		struct why_cpu *target = vector__at(&why->cpus, (u32)cpu);

		wait->position = target->queue.count;
		vector__push(&target->queue, wait);
	}
	wait->idle_clock = idle_clock(why, cpu);
}

static ALWAYS_INLINE void dequeue(struct why *why, struct wait *wait, u64 now)
{
	const struct tracked_cpu *tracked =
		(size_t)wait->queue < why->tracker.cpus.count ? &why->tracker.cpus.items[wait->queue] : NULL;

	add_share(wait,
		  tracked && tracker__knows_current(&why->tracker, tracked) ? holder_of(tracked->current)
									    : HOLDER_UNKNOWN,
		  now);
	wait->idle_elsewhere += idle_clock(why, wait->queue) - wait->idle_clock;
	if (wait->queue < 0)
		return;

	struct why_cpu *cpu = &why->cpus.items[wait->queue];
	struct wait *last = cpu->queue.items[--cpu->queue.count];

	cpu->queue.items[last->position = wait->position] = last;
	wait->queue = -1;
}

static ALWAYS_INLINE void drop_wait(struct why *why, struct why_task *task)
{
	if (!task->wait)
		return;
	dequeue(why, task->wait, 0);
	vector__push(&why->spare_waits, TAKE(task->wait));
}

static void queued(struct task_observer *observer, struct task *task)
{
	struct why *why = why_of(observer);
	struct why_task *entry = vector__at(&why->tasks, task->index);

	drop_wait(why, entry);
	if (!why->spare_waits.count) {
		vector__push(&why->all_waits, NEW(struct wait));
		vector__push(&why->spare_waits, *vector__last(&why->all_waits));
	}

	struct wait *wait = entry->wait = why->spare_waits.items[--why->spare_waits.count];

	wait->waker = entry->waker;
	wait->shared_until = task->since;
	wait->shares.count = wait->nr_merged = 0;
	wait->idle_elsewhere = 0;
	enqueue(why, wait, task->cpu);
}

/* For a wait during which the task moved at an unknown time: a task that is not a target migrated it. */
static void clear_holders(struct wait *wait, u64 start, u64 end)
{
	wait->shares.count = wait->nr_merged = 0;
	wait->shared_until = start;
	add_share(wait, HOLDER_UNKNOWN, end);
}

static void switching(struct task_observer *observer, struct task *previous, struct task *next,
		      const struct sched_event *event)
{
	struct why *why = why_of(observer);
	const struct tracked_cpu *tracked = &why->tracker.cpus.items[event->cpu];
	bool lacks_tasks = why->tracker.coverage.lacks_tasks;
	/* After a switch that is not in the trace, it is unknown since when `previous` has been running. */
	bool is_continuous = tracked->has_switched ? tracked->current == previous : !lacks_tasks;

	advance_clock(why, event->time);
	set_idle(why, event->cpu, !next && !lacks_tasks);
	if (previous)
		drop_wait(why, vector__at(&why->tasks, previous->index));
	for_each_item(wait, &why->cpus.items[event->cpu].queue)
		add_share(*wait, is_continuous ? holder_of(previous) : HOLDER_UNKNOWN, event->time);

	struct wait *ending = next ? vector__at(&why->tasks, next->index)->wait : NULL;

	if (ending) {
		dequeue(why, ending, event->time);
		enqueue(why, ending, -1);
		if (lacks_tasks && next->cpu != event->cpu)
			clear_holders(ending, next->since, event->time);
	}
}

static void waking(struct task_observer *observer, struct task *task, struct task *current,
		   const struct sched_event *event)
{
	struct why *why = why_of(observer);

	advance_clock(why, event->time);
	vector__at(&why->tasks, task->index)->waker = event->in_interrupt ? NULL : current;
}

static void migrating(struct task_observer *observer, struct task *task, struct task *current,
		      const struct sched_event *event)
{
	struct why *why = why_of(observer);
	struct wait *wait = vector__at(&why->tasks, task->index)->wait;

	if (!wait || task->state == TASK_RUNNING)
		return;
	advance_clock(why, event->time);
	dequeue(why, wait, event->time);
	enqueue(why, wait, event->target_cpu);
}

static void losing_track(struct task_observer *observer, const struct sched_event *event)
{
	struct why *why = why_of(observer);

	advance_clock(why, event->time);
	set_idle(why, event->cpu, false);
	for_each_item(task, &why->tasks)
		drop_wait(why, task);
}

static u64 length_of(const struct delay *delay)
{
	return elapsed(delay->start, delay->end);
}

static bool is_worse(const struct delay *a, const struct delay *b)
{
	return length_of(a) != length_of(b) ? length_of(a) > length_of(b) : a->start < b->start;
}

static bool is_among_worst(const struct why *why, const struct delay *delay)
{
	return why->worst.count < why->nr_worst ||
	       (why->worst.count && is_worse(delay, &(*vector__last(&why->worst))->delay));
}

/* If a CPU was idle during a delay that has just ended, so was it in its latest idle time. */
static s32 find_idle_cpu(const struct why *why, const struct delay *delay)
{
	u64 longest = 0;
	s32 found = -1;

	for_each_item(cpu, &why->cpus) {
		u64 overlap = elapsed(MAX(cpu->idle_since, delay->start), cpu->is_idle ? delay->end : cpu->idle_until);

		if (overlap > longest && (cpu - why->cpus.items != delay->cpu || found < 0)) {
			found = (s32)(cpu - why->cpus.items);
			longest = found == delay->cpu ? 0 : overlap;
		}
	}
	return found;
}

static void delay_closed(struct task_observer *observer, struct delay *delay)
{
	struct why *why = why_of(observer);
	struct why_task *entry = &why->tasks.items[delay->task->index];

	if (!entry->wait || !task__is_selected(delay->task, why->tracker.settings.filter))
		return;
	entry->wait->idle_cpu =
		entry->wait->idle_elsewhere && is_among_worst(why, delay) ? find_idle_cpu(why, delay) : -1;
	delay->note = TAKE(entry->wait);
}

/* Returns the one that this pushes out, or NULL. */
static struct wait *keep_among_worst(struct why *why, struct wait *wait)
{
	size_t index = PARTITION_POINT(why->worst.count, at, !is_worse(&wait->delay, &why->worst.items[at]->delay));

	if (wait->shares.count)
		qsort(wait->shares.items, wait->shares.count, sizeof(*wait->shares.items), compare_times);
	vector__splice(&why->worst, index, 0, &wait, 1);
	return why->worst.count > why->nr_worst ? why->worst.items[--why->worst.count] : NULL;
}

static void delay_settled(struct task_observer *observer, const struct delay *delay, bool is_counted)
{
	struct why *why = why_of(observer);
	struct wait *wait = delay->note;

	if (wait && is_counted) {
		why->nr_tasks += !why->tasks.items[delay->task->index].has_waited;
		why->tasks.items[delay->task->index].has_waited = true;
		why->nr_delays++;
		why->total_delay += length_of(delay);
		why->idle_elsewhere += wait->idle_elsewhere;
		merge_shares(wait);
		for_each_item(share, &wait->shares) {
			struct blame *blame = vector__at(&why->by_holder, share->holder);

			blame->time += share->time;
			blame->nr_delays++;
		}
		wait->delay = *delay;
		if (is_among_worst(why, delay))
			wait = keep_among_worst(why, wait);
	}
	if (wait)
		vector__push(&why->spare_waits, wait);
}

struct error *why__run(struct why *why, struct analysis *analysis, const struct filter *filter, size_t nr_worst)
{
	why->nr_worst = nr_worst;
	why->observer = (struct task_observer){ .switching = switching,
						.waking = waking,
						.migrating = migrating,
						.losing_track = losing_track,
						.queued = queued,
						.delay_closed = delay_closed,
						.delay_settled = delay_settled };
	return tracker__run(&why->tracker, analysis,
			    &(struct tracker_settings){ .filter = filter, .observer = &why->observer });
}

void why__free(struct why *why)
{
	for_each_item(wait, &why->all_waits) {
		vector__free(&(*wait)->shares);
		free(*wait);
	}
	for_each_item(cpu, &why->cpus)
		vector__free(&cpu->queue);
	vector__free(&why->all_waits);
	vector__free(&why->spare_waits);
	vector__free(&why->cpus);
	vector__free(&why->tasks);
	vector__free(&why->worst);
	vector__free(&why->by_holder);
	tracker__free(&why->tracker);
}
