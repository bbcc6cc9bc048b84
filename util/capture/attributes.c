#include "util/capture/attributes.h"

#include <time.h>

#include "util/base/text.h"
#include "util/capture/event-syntax.h"
#include "util/capture/topdown.h"
#include "util/sys/topology.h"

/* The general registers, sp and pc, by the kernel's numbers. None where there is no unwinder. */
#if defined(__x86_64__) || defined(__i386__)
#define UNWIND_REGISTERS (topology__kernel_word_size() == sizeof(u64) ? UINT64_C(0xff01ff) : UINT64_C(0x1ff))
#elif defined(__aarch64__)
#define UNWIND_REGISTERS UINT64_C(0x1ffffffff)
#else
#define UNWIND_REGISTERS 0
#endif

/* fp, lr and sp: frame pointers miss the caller of a leaf, which is in the link register. */
#if defined(__aarch64__)
#define LEAF_CALLER_REGISTERS (UINT64_C(7) << 29)
#else
#define LEAF_CALLER_REGISTERS 0
#endif

static void request_frame_pointers_only(struct perf_event_attr *attr)
{
	attr->sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_regs_user = LEAF_CALLER_REGISTERS;
	if (attr->sample_regs_user)
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
}

/* The kernel follows frame pointers in either mode, since they go on where a copied stack ends. */
static void add_call_graph(struct event *event, const struct call_graph_settings *settings)
{
	enum call_graph_mode mode = event->request.has_call_graph ? event->request.call_graph : settings->mode;
	struct perf_event_attr *attr = &event->attr;

	if (mode == CALL_GRAPH_NONE)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = attr->sample_max_stack ? attr->sample_max_stack : settings->max_frames;
	attr->sample_regs_user = mode == CALL_GRAPH_DWARF ? UNWIND_REGISTERS : 0;
	attr->exclude_callchain_user = attr->sample_regs_user && settings->is_kept_raw;
	if (attr->sample_regs_user)
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	else
		request_frame_pointers_only(attr);
}

/*
 * An event's own terms come before the options. `*default_hz` is 0 until an event needs the options' frequency, so that
 * the kernel's limit is not reported to a capture that has no use for it.
 */
static struct error *set_rate(struct perf_event_attr *attr, const struct sampling_rate *rate, u64 *default_hz)
{
	bool is_hit = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
	u64 hz;

	if (attr->freq) {
		TRY(frequency__choose(
			&(struct sampling_rate){ .frequency = attr->sample_freq, .is_strict = rate->is_strict }, &hz));
		attr->sample_freq = hz;
	} else if (!attr->sample_period) {
		attr->freq = !rate->period && !(is_hit && !rate->frequency && !rate->wants_max);
		if (attr->freq && !*default_hz)
			TRY(frequency__choose(rate, default_hz));
		attr->sample_period = attr->freq ? *default_hz : MAX(rate->period, 1);
	}
	/*
	 * With PERF_SAMPLE_PERIOD the kernel samples a software event or tracepoint at each hit, whatever its period.
	 * Without it, one that counts nanoseconds, as sched_stat_runtime does, is sampled once for each of them.
	 */
	if (attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	return NULL;
}

/* Where there are several nodes, a physical address says which of them has the page. */
static u64 choose_fields(const struct capture_settings *settings)
{
	CLEANUP(topology__free_nodes) numa_node_list nodes = { 0 };

	if (settings->wants_data_addresses)
		topology__list_nodes(&nodes);
	return (settings->wants_data_addresses ? PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC : 0) |
	       (settings->wants_physical_addresses || nodes.count > 1 ? PERF_SAMPLE_PHYS_ADDR : 0) |
	       (settings->wants_weights ? PERF_SAMPLE_WEIGHT_STRUCT : 0);
}

static struct error *prepare_sampling(struct event *event, const struct capture_settings *settings, u64 *default_hz)
{
	struct perf_event_attr *attr = &event->attr;

	if (event->request.tool || event->request.needs_slots_leader)
		return error__usage("%s cannot be sampled: it is for 'prof stat'", event->name);
	TRY(set_rate(attr, &settings->rate, default_hz));
	if (!settings->call_graph.is_for_scheduler || !text__starts_with(event->name, "sched:") || !event->index)
		add_call_graph(event, &settings->call_graph);
	attr->branch_sample_type = attr->branch_sample_type ? attr->branch_sample_type : settings->branches;
	attr->sample_type |= (attr->branch_sample_type ? PERF_SAMPLE_BRANCH_STACK : 0) |
			     (attr->type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW : 0);
	if (!event->leader->request.reads_group)
		return NULL;
	/* The leader's samples carry the counts of all. Before Linux 6.12, such an event cannot be inherited. */
	attr->sample_type |= PERF_SAMPLE_READ;
	event->request.forbids_inheritance = true;
	if (event->leader != event) {
		attr->sample_period = attr->freq = 0;
		attr->sample_type = event->leader->attr.sample_type;
		attr->sample_regs_user = event->leader->attr.sample_regs_user;
		attr->branch_sample_type = event->leader->attr.branch_sample_type;
	}
	return NULL;
}

static void add_sideband(struct perf_event_attr *attr, const struct capture_settings *settings)
{
	/* perf finds unwind rules by the mappings that hold them, which are not executable. */
	attr->mmap_data = settings->call_graph.is_kept_raw || settings->wants_data_addresses;
	attr->context_switch = settings->wants_switches;
	attr->mmap = attr->mmap2 = attr->build_id = 1;
	attr->comm = attr->comm_exec = attr->task = 1;
	attr->ksymbol = 1;
	attr->cgroup = settings->wants_cgroups;
}

/* Copying every task's stack at every switch would slow the machine, so the other tasks get frame pointers alone. */
static void keep_copies_to_command(struct event_list *events)
{
	struct event *for_all = events->items[0];

	struct event *for_command = event_list__add(events, &for_all->attr, for_all->name);

	for_command->replaced = for_all;
	for_command->request.tracepoint = memory__copy_string(for_all->request.tracepoint);
	request_frame_pointers_only(&for_all->attr);
}

static struct error *add_filter(const struct event_filter *filter, struct event_list *events)
{
	for_each_item(event, events) {
		struct event_request *request = &(*event)->request;

		if (request->position < filter->start || request->position >= filter->end || event__is_dummy(*event))
			continue;
		if (!request->tracepoint)
			return error__usage("--filter is for tracepoints, and %s is not one", (*event)->name);

		AUTO_FREE char *before = request->filter;

		request->filter = before ? memory__format("(%s) && (%s)", before, filter->text)
					 : memory__copy_string(filter->text);
	}
	return NULL;
}

/* One name is for all the events. Of several, each is for one event as it was typed, and may be empty. */
static struct error *add_cgroups(const char *list, struct event_list *events)
{
	AUTO_FREE char *copy = memory__copy_string(list);
	char *rest = copy;
	const char *name = NULL;

	for_each_item(item, events) {
		struct event *event = *item;
		const struct event *first =
			event->leader != event ? event->leader : events->items[event->request.first_twin];

		if (event->attr.task && event__is_dummy(event))
			continue;
		if (event->request.first_twin == event->index && (!name || strchr(list, ',')))
			name = rest ? strsep(&rest, ",") : "";
		if (first != event ? !!first->request.cgroup : name && *name)
			event->request.cgroup = memory__copy_string(first != event ? first->request.cgroup : name);
	}
	return rest ? error__usage("-G names more cgroups than there are events. Repeat the events with -e.") : NULL;
}

struct error *attributes__complete(const struct capture_settings *settings, const struct target *target,
				   struct event_list *events)
{
	if (settings->is_all_user && settings->is_all_kernel)
		return error__usage("--all-user and --all-kernel together would leave nothing");
	for_each_item(filter, &settings->filters)
		TRY(add_filter(filter, events));
	if (settings->cgroups)
		TRY(add_cgroups(settings->cgroups, events));
	topdown__group_events(events);
	for_each_item(item, events) {
		struct event *event = *item;
		struct perf_event_attr *attr = &event->attr;
		bool starts_at_exec = (target->kind == TARGET_COMMAND && !event->request.is_uncore) || event->replaced;

		attr->size = sizeof(*attr);
		attr->read_format |= PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID |
				     (settings->is_counting ? PERF_FORMAT_TOTAL_TIME_ENABLED : 0);
		attr->disabled = event->leader == event;
		attr->enable_on_exec = attr->disabled && starts_at_exec && (!settings->delay || attr->task);
		attr->inherit = target->kind != TARGET_THREADS && !settings->forbids_inheritance &&
				!event->leader->request.forbids_inheritance;
		if (settings->is_all_user || settings->is_all_kernel) {
			attr->exclude_kernel = settings->is_all_user;
			attr->exclude_user = settings->is_all_kernel;
		}
	}
	return NULL;
}

/* An event of its own can start before /proc is read, watch the CPUs that are not sampled, and stay on. */
static bool needs_dummy(const struct capture_settings *settings, const struct target *target, const struct event *first)
{
	return target->kind == TARGET_CPUS || settings->cpus || settings->delay || settings->control ||
	       first->request.cpus.count || (first->request.forbids_inheritance && !first->request.reads_group);
}

struct error *attributes__build(const struct capture_settings *settings, const struct target *target,
				struct event_list *events)
{
	static const struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .sample_period = 1, .exclude_guest = 1
	};
	u64 fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME, data_fields = choose_fields(settings),
	    default_hz = 0;
	u64 read_format = PERF_FORMAT_LOST | (settings->wants_thread_counts ? PERF_FORMAT_TOTAL_TIME_ENABLED : 0);

	if (settings->rate.frequency || settings->rate.wants_max)
		TRY(frequency__choose(&settings->rate, &default_hz));
	TRY(event_syntax__parse(settings->events ? settings->events : "cycles", events));
	for_each_item(event, events) {
		TRY(prepare_sampling(*event, settings, &default_hz));
		(*event)->attr.sample_type |= data_fields;
		(*event)->attr.inherit_stat = settings->wants_thread_counts;
		/* PEBS and IBS note the precise IP some instructions before the interrupt that copies the stack. */
		if (!settings->events && !event__has(*event, PERF_SAMPLE_STACK_USER)) {
			(*event)->attr.precise_ip = 3;
			(*event)->request.takes_any_precision = true;
		}
		/* perf reads only recordings whose events have one format. */
		read_format |= (*event)->request.reads_group && (*event)->nr_members > 1 ? PERF_FORMAT_GROUP : 0;
	}
	if (settings->call_graph.is_for_scheduler && settings->command[0] && !settings->call_graph.is_kept_raw &&
	    event__has(events->items[0], PERF_SAMPLE_STACK_USER))
		keep_copies_to_command(events);

	bool has_tracepoints = event_list__any_has(events, PERF_SAMPLE_RAW);

	add_sideband(&(needs_dummy(settings, target, events->items[0]) ? event_list__add(events, &dummy, "dummy")
								       : events->items[0])
			      ->attr,
		     settings);
	fields |= target->kind == TARGET_CPUS || settings->cpus || settings->wants_cpu || has_tracepoints
			  ? PERF_SAMPLE_CPU
			  : 0;
	fields |= (settings->wants_cgroups ? PERF_SAMPLE_CGROUP : 0) | (events->count > 1 ? PERF_SAMPLE_IDENTIFIER : 0);
	for_each_item(event, events) {
		struct perf_event_attr *attr = &(*event)->attr;

		attr->sample_type |= fields;
		attr->read_format = read_format;
		attr->sample_id_all = 1;
		/* It is the clock of jitdumps. The kernel's own is cheaper, which matters at the rate of tracepoints.
		 */
		attr->use_clockid = settings->has_clock || !has_tracepoints;
		attr->clockid = settings->has_clock ? settings->clock : has_tracepoints ? 0 : CLOCK_MONOTONIC;
	}
	return attributes__complete(settings, target, events);
}
