#include "util/stat/metrics.h"
#include "util/base/clock.h"
#include "util/event/event-names.h"

static const struct ratio {
	const char *event, *per;
	struct metric metric;
} ratios[] = {
	{ "instructions", "cycles", { "insn per cycle", .decimals = 2 } },
	{ "stalled-cycles-frontend", "cycles", { "frontend cycles idle", .is_percent = true } },
	{ "stalled-cycles-backend", "cycles", { "backend cycles idle", .is_percent = true } },
	{ "branch-misses", "branches", { "of all branches", .is_percent = true } },
	{ "cache-misses", "cache-references", { "of all cache refs", .is_percent = true } },
	{ "L1-dcache-load-misses", "L1-dcache-loads", { "of all L1-dcache accesses", .is_percent = true } },
	{ "L1-icache-load-misses", "L1-icache-loads", { "of all L1-icache accesses", .is_percent = true } },
	{ "LLC-load-misses", "LLC-loads", { "of all LL-cache accesses", .is_percent = true } },
	{ "dTLB-load-misses", "dTLB-loads", { "of all dTLB cache accesses", .is_percent = true } },
	{ "iTLB-load-misses", "iTLB-loads", { "of all iTLB cache accesses", .is_percent = true } },
};

/* On a hybrid machine, the upper half of the config says which PMU. */
static bool is_named(const struct event *event, const char *name)
{
	struct perf_event_attr attr = { 0 };

	return event_names__find(name, &attr) && attr.type == event->attr.type &&
	       attr.config == (event->attr.config & PERF_HW_EVENT_MASK);
}

static bool sees_the_same(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return a->config >> PERF_PMU_TYPE_SHIFT == b->config >> PERF_PMU_TYPE_SHIFT &&
	       a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
	       a->exclude_host == b->exclude_host;
}

/*
 * Returns the event called `name` that counts what `like` does on the same PMU, or a clock if `name` is NULL. It
 * prefers one in the same group. NULL if none has a count.
 */
static const struct event *find_divisor(const struct stat_counts *counts, const struct event *like, const char *name,
					size_t place)
{
	const char *cgroup = like->request.cgroup ? like->request.cgroup : "";
	const struct event *found = NULL;

	for_each_item(item, counts->events) {
		const struct event *other = *item;

		if (!strcmp(other->request.cgroup ? other->request.cgroup : "", cgroup) &&
		    (!found || other->leader == like->leader) &&
		    stat_counts__get_instance_cell(counts, other, place)->value.mean > 0 &&
		    (name ? is_named(other, name) && sees_the_same(&other->attr, &like->attr) : event__is_clock(other)))
			found = other;
	}
	return found;
}

/* Returns the count of the event `name` on the PMUs that make up `row`, or 0 if it is missing on one of them. */
static double get_divisor_count(const struct stat_counts *counts, const struct event *row, const char *name,
				size_t place)
{
	double sum = 0;

	for_each_item(instance, counts->events) {
		if (stat_counts__row_of(counts, *instance) != row)
			continue;

		const struct event *divisor = find_divisor(counts, *instance, name, place);

		if (divisor)
			sum += stat_counts__get_instance_cell(counts, divisor, place)->value.mean;
		else if (stat_counts__get_instance_cell(counts, *instance, place)->value.mean > 0)
			return 0;
	}
	return sum;
}

/* Returns the CPU time in nanoseconds during which `row` could count, or 0 without a clock event. */
static double get_cpu_time(const struct stat_counts *counts, const struct event *row, size_t place)
{
	const struct event *clock = find_divisor(counts, row, NULL, place);

	if (!clock)
		return 0;

	const struct stat_cell *clock_cell = stat_counts__cell(counts, stat_counts__row_of(counts, clock), place);
	double nanoseconds = clock_cell->value.mean * NSEC_PER_MSEC;
	bool is_one_core_type = row->request.is_partial || row->logical != row;

	if (!is_one_core_type || !clock_cell->time_enabled)
		return nanoseconds;
	return nanoseconds * (double)stat_counts__cell(counts, row, place)->time_enabled /
	       (double)clock_cell->time_enabled;
}

static struct metric rate_of(double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t unit = 0;

	for (; per_second > 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		per_second /= 1000;
	return (struct metric){ units[unit], per_second, 3 };
}

struct metric metric__derive(const struct stat_counts *counts, const struct event *event, size_t place)
{
	const struct spread *count = &stat_counts__cell(counts, event, place)->value;
	double nanoseconds = get_cpu_time(counts, event, place);

	if (!count->count)
		return (struct metric){ 0 };
	if (event__is_clock(event))
		return (struct metric){ "CPUs utilized", count->mean * NSEC_PER_MSEC / MAX(counts->elapsed.mean, 1),
					3 };
	for (const struct ratio *ratio = ratios; ratio < ratios + ARRAY_SIZE(ratios); ratio++) {
		double whole = is_named(event, ratio->event) ? get_divisor_count(counts, event, ratio->per, place) : 0;

		if (whole > 0)
			return (struct metric){ ratio->metric.unit,
						count->mean / whole * (ratio->metric.is_percent ? 100 : 1), 2,
						ratio->metric.is_percent };
	}
	if (nanoseconds <= 0)
		return (struct metric){ 0 };
	return is_named(event, "cycles") ? (struct metric){ "GHz", count->mean / nanoseconds, 3 }
					 : rate_of(count->mean / nanoseconds * NSEC_PER_SEC);
}
