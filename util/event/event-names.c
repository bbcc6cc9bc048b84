#include "util/event/event-names.h"

#include "util/base/text.h"
#include "util/event/logical-event.h"

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

static const struct generic_event {
	u32 type;
	u64 config;
	const char *name, *alias;
} generic_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions" },
	{ HARDWARE(CACHE_REFERENCES), "cache-references" },
	{ HARDWARE(CACHE_MISSES), "cache-misses" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles" },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock" },
	{ SOFTWARE(TASK_CLOCK), "task-clock" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults" },
	{ SOFTWARE(DUMMY), "dummy" },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches" },
};

static const char *const tool_events[] = {
	[TOOL_DURATION] = "duration_time", [TOOL_USER_TIME] = "user_time", [TOOL_SYSTEM_TIME] = "system_time"
};

/* By their numbers in a cache event's config. The first spelling is the usual one. */
static const char *const caches[] = {
	"L1-dcache l1-d l1d L1-data", "L1-icache l1-i l1i L1-instruction", "LLC L2", "dTLB d-tlb Data-TLB",
	"iTLB i-tlb Instruction-TLB", "branch branches bpu btb bpc",	   "node"
};
static const char *const operations[] = { "load loads read", "store stores write",
					  "prefetch prefetches speculative-read speculative-load" };
static const char *const results[] = { "refs Reference ops access", "misses miss" };

#define CACHE_PART_BITS 8

static bool is_possible(size_t cache, size_t operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

/* Takes one of the spellings, and a dash after it, off the front of the name. */
static bool take_part(const char **name, const char *const *parts, size_t count, size_t *number)
{
	for (size_t i = 0; i < count; i++) {
		for_each_word(spelling, parts[i], " ") {
			size_t length = strlen(spelling);

			if (strncasecmp(*name, spelling, length) != 0 || ((*name)[length] && (*name)[length] != '-'))
				continue;
			*name += length + ((*name)[length] == '-');
			*number = i;
			return true;
		}
	}
	return false;
}

static bool find_cache_event(const char *name, struct perf_event_attr *attr)
{
	size_t cache, operation = PERF_COUNT_HW_CACHE_OP_READ, result = PERF_COUNT_HW_CACHE_RESULT_ACCESS;

	if (!take_part(&name, caches, ARRAY_SIZE(caches), &cache))
		return false;
	take_part(&name, operations, ARRAY_SIZE(operations), &operation);
	take_part(&name, results, ARRAY_SIZE(results), &result);
	if (*name || !is_possible(cache, operation))
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = cache | operation << CACHE_PART_BITS | result << 2 * CACHE_PART_BITS;
	return true;
}

static bool add_cache_name(u64 config, struct buffer *name)
{
	size_t cache = (u8)config, operation = (u8)(config >> CACHE_PART_BITS);
	u64 result = (u32)config >> 2 * CACHE_PART_BITS;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(operations) || result >= ARRAY_SIZE(results) ||
	    !is_possible(cache, operation))
		return false;

	/* The second spelling is the plural. */
	const char *verb = result ? operations[operation] : strchr(operations[operation], ' ') + 1;

	buffer__format(name, "%.*s-%.*s%s", (int)strcspn(caches[cache], " "), caches[cache], (int)strcspn(verb, " "),
		       verb, result ? "-misses" : "");
	return true;
}

bool event_names__find(const char *name, struct perf_event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		const struct generic_event *event = &generic_events[i];

		if (text__equal(name, event->name) || (event->alias && text__equal(name, event->alias))) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	return find_cache_event(name, attr);
}

enum tool_event event_names__find_tool(const char *name)
{
	for (enum tool_event tool = TOOL_DURATION; tool < ARRAY_SIZE(tool_events); tool++) {
		if (text__equal(name, tool_events[tool]))
			return tool;
	}
	return TOOL_NONE;
}

void event_names__visit(generic_event_visitor *visit, void *context)
{
	AUTO_BUFFER(name);

	for (const struct generic_event *event = generic_events; event < generic_events + ARRAY_SIZE(generic_events);
	     event++)
		visit(context, event->name, event->alias,
		      &(struct perf_event_attr){ .type = event->type, .config = event->config });
	for (enum tool_event tool = TOOL_DURATION; tool < ARRAY_SIZE(tool_events); tool++)
		visit(context, tool_events[tool], NULL, NULL);
	for (u64 cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (u64 i = 0; i < ARRAY_SIZE(operations) * ARRAY_SIZE(results); i++) {
			u64 config = cache | i / 2 << CACHE_PART_BITS | i % 2 << 2 * CACHE_PART_BITS;

			name.count = 0;
			if (add_cache_name(config, &name))
				visit(context, buffer__text(&name), NULL,
				      &(struct perf_event_attr){ .type = PERF_TYPE_HW_CACHE, .config = config });
		}
	}
}

static void add_base_name(const struct perf_event_attr *attr, struct buffer *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (generic_events[i].type == attr->type && generic_events[i].config == attr->config) {
			buffer__add_text(name, generic_events[i].name);
			return;
		}
	}
	if (attr->type == PERF_TYPE_HW_CACHE && add_cache_name(attr->config, name))
		return;
	if (attr->type == PERF_TYPE_RAW)
		buffer__format(name, "raw 0x%llx", attr->config);
	else
		buffer__format(name, "type %u config 0x%llx", attr->type, attr->config);
}

char *event_names__describe(const struct perf_event_attr *attr)
{
	bool is_restricted = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	struct perf_event_attr plain = *attr;
	AUTO_BUFFER(name);

	event_attr__clear_extended_type(&plain);
	add_base_name(&plain, &name);
	buffer__add_char(&name, ':');
	if (is_restricted)
		buffer__format(&name, "%s%s%s", attr->exclude_kernel ? "" : "k", attr->exclude_user ? "" : "u",
			       attr->exclude_hv ? "" : "h");
	buffer__fill(&name, 'p', attr->precise_ip);
	if (attr->exclude_host || attr->exclude_guest == (is_restricted || attr->precise_ip))
		buffer__format(&name, "%s%s", attr->exclude_host ? "" : "H", attr->exclude_guest ? "" : "G");
	return memory__string(name.items, name.count - (*vector__last(&name) == ':'));
}
