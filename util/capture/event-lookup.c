#include "util/capture/event-lookup.h"
#include "util/base/near-names.h"
#include "util/base/text.h"
#include "util/capture/event-catalog.h"
#include "util/capture/event-terms.h"
#include "util/capture/topdown.h"
#include "util/capture/vendor-events.h"
#include "util/event/event-names.h"
#include "util/sys/topology.h"
#include "util/sys/tracefs.h"
#include <linux/hw_breakpoint.h>

#define DATA_BREAKPOINT_SIZE 4

static const pmu_list *pmus_of(struct event_lookup *lookup)
{
	if (!lookup->has_read_pmus)
		pmu_list__read(&lookup->pmus);
	lookup->has_read_pmus = true;
	return &lookup->pmus;
}

static bool is_hybrid(struct event_lookup *lookup)
{
	return pmus_of(lookup)->count > 1 && lookup->pmus.items[1].is_core;
}

/* On a hybrid CPU: notes that a word needs a core PMU, and returns whether `pmu` is the one of the current pass. */
static bool select_core(struct event_lookup *lookup, const struct pmu *pmu)
{
	bool is_current = pmu == &lookup->pmus.items[lookup->core];

	lookup->has_matched = lookup->has_used_core = true;
	lookup->has_added_core |= is_current;
	return is_current;
}

bool event_lookup__bind_group(struct event_lookup *lookup, u32 start)
{
	struct event_list *events = lookup->events;

	if (!lookup->has_used_core)
		return true;
	if (!lookup->has_added_core) {
		event_list__remove(events, start, (u32)events->count - start);
		return false;
	}

	const id_set *cpus = &lookup->pmus.items[lookup->core].cpus;

	for (u32 i = start; i < events->count; i++) {
		if (!events->items[i]->request.cpus.count)
			vector__append(&events->items[i]->request.cpus, cpus->items, cpus->count);
	}
	return true;
}

bool event_lookup__next_core(struct event_lookup *lookup)
{
	bool has_used_core = lookup->has_used_core;

	lookup->has_used_core = lookup->has_added_core = false;
	return has_used_core && ++lookup->core < lookup->pmus.count && lookup->pmus.items[lookup->core].is_core;
}

void event_lookup__free(struct event_lookup *lookup)
{
	pmu_list__free(&lookup->pmus);
}

static struct event *add_event(struct event_lookup *lookup, const struct event_words *words,
			       const struct perf_event_attr *attr, const char *name)
{
	struct event *event = event_list__add(lookup->events, attr, name);

	event->request.position = words->column;
	lookup->has_matched = true;
	return event;
}

static struct error *apply_terms(struct event_lookup *lookup, struct event *event, const struct pmu *pmu,
				 const struct event_words *words)
{
	if (pmu) {
		vector__append(&event->request.cpus, pmu->cpus.items, pmu->cpus.count);
		event->request.is_uncore = pmu->is_uncore;
	}
	if (words->terms)
		TRY(error__move(event_terms__apply(event, pmu, words->terms), words->terms_column));
	if (event->attr.type != PERF_TYPE_RAW)
		return NULL;
	for_each_item(owner, pmus_of(lookup)) {
		if (owner->type == PERF_TYPE_RAW)
			topdown__mark_metric_event(event, owner);
	}
	return NULL;
}

static char *name_on_core(const struct pmu *core, const struct event_words *words)
{
	return memory__format("%s/%s%s%s/%s", core->name, words->name, words->terms ? "," : "",
			      words->terms ? words->terms : "", words->modifiers);
}

static struct error *add_generic(struct event_lookup *lookup, const struct event_words *words,
				 struct perf_event_attr attr)
{
	bool is_of_cores =
		attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE || attr.type == PERF_TYPE_RAW;
	const struct pmu *core = is_of_cores && is_hybrid(lookup) ? &lookup->pmus.items[lookup->core] : NULL;
	AUTO_FREE char *name = core ? name_on_core(core, words) : NULL;

	if (core && attr.type == PERF_TYPE_RAW)
		attr.type = core->type;
	else if (core)
		attr.config |= (u64)core->type << PERF_PMU_TYPE_SHIFT;

	struct event *event = add_event(lookup, words, &attr, name ? name : words->whole);

	event->request.is_on_each_core_type = core && select_core(lookup, core);
	return apply_terms(lookup, event, core, words);
}

/* mem:ADDRESS[/SIZE][:ACCESS] */
static struct error *add_breakpoint(struct event_lookup *lookup, const struct event_words *words)
{
	AUTO_FREE char *copy = memory__copy_string(words->name);
	char *access = copy + strlen("mem:"), *size = strsep(&access, ":");
	const char *address = strsep(&size, "/");
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT, .bp_type = access ? 0 : HW_BREAKPOINT_RW };
	u64 number;

	if (!(text__starts_with(address, "0x") ? text__to_hex(address, &number)
					       : text__to_u64(address, UINT64_MAX, &number)))
		return error__move(error__usage("'%s' is not an address such as 0x404040", address),
				   words->column + strlen("mem:"));
	attr.bp_addr = number;
	for (; access && *access; access++)
		attr.bp_type |= *access == 'r' ? HW_BREAKPOINT_R : *access == 'w' ? HW_BREAKPOINT_W : HW_BREAKPOINT_X;
	number = attr.bp_type == HW_BREAKPOINT_X ? topology__kernel_word_size() : DATA_BREAKPOINT_SIZE;
	if (size && (!text__to_u64(size, HW_BREAKPOINT_LEN_8, &number) || !number))
		return error__move(error__usage("a breakpoint covers 1 to 8 bytes"),
				   words->column + (size_t)(size - copy));
	attr.bp_len = number;
	return add_generic(lookup, words, attr);
}

static void offer(void *context, const struct catalog_entry *entry)
{
	near_names__offer(context, entry->name);
	if (entry->alias)
		near_names__offer(context, entry->alias);
}

/* Vendor events need a core PMU. A name with one colon is a tracepoint's. */
static bool may_need_libpfm(struct event_lookup *lookup, const struct event_words *words)
{
	return !vendor_events__is_library_installed() && pmus_of(lookup)->count && lookup->pmus.items[0].is_core &&
	       (!strchr(words->name, ':') || strstr(words->name, "::"));
}

static struct error *unknown_event(struct event_lookup *lookup, const struct event_words *words)
{
	struct near_names near = { .typed = words->name };
	/* Listing tracepoints may mount tracefs, which a slip should not. */
	unsigned int kinds = strpbrk(words->name, ":_") ? ~0U : ~(1U << CATALOG_TRACEPOINT);
	struct error *error = error__usage("unknown event '%s'", words->name);

	for_each_item(pmu, pmus_of(lookup)) {
		if (words->terms)
			near_names__offer(&near, pmu->name);
	}
	error__free(event_catalog__visit(&(struct catalog_query){ .kinds = kinds, .visit = offer, .context = &near }));
	return error__move(
		near_names__advise(&near, error,
				   may_need_libpfm(lookup, words)
					   ? "'prof list' shows the names. For the CPU maker's, install libpfm4."
					   : "'prof list' shows the names."),
		words->column);
}

static struct error *add_tracepoints(struct event_lookup *lookup, const struct event_words *words)
{
	CLEANUP(tracefs__free_names) tracepoint_name_list found = { 0 };
	AUTO_FREE char *system = memory__copy_string(words->name);
	char *name = system;

	strsep(&name, ":");
	TRY(tracefs__find(system, name, &found));
	for_each_item(tracepoint, &found) {
		AUTO_FREE char *full_name = memory__format("%s:%s%s", tracepoint->system, tracepoint->name,
							   words->whole + strlen(words->name));
		struct event *event = add_event(
			lookup, words,
			&(struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = tracepoint->id }, full_name);

		event->request.tracepoint = memory__format("%s/%s", tracepoint->system, tracepoint->name);
		TRY(apply_terms(lookup, event, NULL, words));
	}
	return NULL;
}

/* The name is a PMU's, or else an event's in sysfs. */
static struct error *add_from_pmus(struct event_lookup *lookup, const struct event_words *words, bool is_pmu_name)
{
	u32 first = (u32)lookup->events->count;

	for_each_item(pmu, pmus_of(lookup)) {
		AUTO_FREE char *alias = is_pmu_name ? NULL : pmu__read(pmu, "events", words->name, "");

		if (is_pmu_name ? !pmu__matches(pmu, words->name) : !alias)
			continue;

		bool is_core_type = pmu->is_core && is_hybrid(lookup);

		if (is_core_type && lookup->is_in_group && !select_core(lookup, pmu))
			continue;

		AUTO_FREE char *name = NULL;

		if (is_core_type && alias)
			name = name_on_core(pmu, words);
		else if (is_core_type)
			name = memory__format("%s%s", pmu->name, words->whole + strlen(words->name));

		struct event *event = add_event(lookup, words, &(struct perf_event_attr){ .type = pmu->type },
						name ? name : words->whole);

		event->request.first_twin = first;
		event->request.is_on_each_core_type = is_core_type && alias;
		if (alias)
			TRY(error__move(event_terms__apply(event, pmu, words->name), words->column));
		TRY(apply_terms(lookup, event, pmu, words));
	}
	return NULL;
}

static struct error *add_vendor_event(struct event_lookup *lookup, const struct event_words *words,
				      const struct vendor_event *found, bool is_on_each_core_type)
{
	const struct pmu *owner = NULL;
	struct perf_event_attr attr = { .type = found->type,
					.config = found->config,
					.config1 = found->config1,
					.config2 = found->config2,
					.exclude_user = found->excludes_user,
					.exclude_kernel = found->excludes_kernel };

	for_each_item(pmu, pmus_of(lookup))
		owner = pmu->type == found->type ? pmu : owner;
	if (owner && owner->is_core && is_hybrid(lookup) && !select_core(lookup, owner))
		return NULL;

	AUTO_FREE char *name = owner && is_on_each_core_type ? name_on_core(owner, words) : NULL;
	struct event *event = add_event(lookup, words, &attr, name ? name : words->whole);

	event->request.is_on_each_core_type = is_on_each_core_type;
	return apply_terms(lookup, event, owner, words);
}

static struct error *add_from_vendor(struct event_lookup *lookup, const struct event_words *words)
{
	struct vendor_event found;

	/* Without a PMU prefix, libpfm4 would give the event of only one core type. */
	if (is_hybrid(lookup) && !strstr(words->name, "::")) {
		for_each_item(pmu, &lookup->pmus) {
			if (pmu->is_core && vendor_events__find_on_pmu(words->name, pmu->type, &found))
				TRY(add_vendor_event(lookup, words, &found, true));
		}
		if (lookup->has_matched)
			return NULL;
	}

	const char *problem = vendor_events__find(words->name, &found);

	if (problem)
		return *problem ? error__move(error__usage("libpfm4 refuses '%s': %s", words->name, problem),
					      words->column)
				: NULL;
	return add_vendor_event(lookup, words, &found, false);
}

static bool find_generic(const char *name, struct perf_event_attr *attr)
{
	u64 raw;

	if (*name != 'r' || !text__to_hex(name + 1, &raw))
		return event_names__find(name, attr);
	*attr = (struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = raw };
	return true;
}

bool event_lookup__is_plain(const char *name)
{
	return find_generic(name, &(struct perf_event_attr){ 0 }) || strchr(name, '.');
}

struct error *event_lookup__add(struct event_lookup *lookup, const struct event_words *words)
{
	enum tool_event tool = event_names__find_tool(words->name);
	bool is_tracepoint = strchr(words->name, ':') && !strstr(words->name, "::");
	struct perf_event_attr attr = { 0 };

	lookup->has_matched = false;
	if (tool) {
		add_event(lookup, words,
			  &(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY },
			  words->whole)
			->request.tool = tool;
		return NULL;
	}
	if (find_generic(words->name, &attr))
		return add_generic(lookup, words, attr);
	if (text__starts_with(words->name, "mem:"))
		return add_breakpoint(lookup, words);
	if (is_tracepoint)
		TRY(add_tracepoints(lookup, words));
	else if (words->terms)
		TRY(add_from_pmus(lookup, words, true));
	if (!lookup->has_matched && !is_tracepoint)
		TRY(add_from_pmus(lookup, words, false));
	if (!lookup->has_matched)
		TRY(add_from_vendor(lookup, words));
	return lookup->has_matched ? NULL : unknown_event(lookup, words);
}
