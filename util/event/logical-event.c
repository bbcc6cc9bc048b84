#include "util/event/logical-event.h"

#include <fnmatch.h>

#include "util/base/intern.h"
#include "util/base/text.h"
#include "util/event/event-names.h"

/* The names that the x86 and Arm drivers give to core PMUs. */
#define CORE_PMU_PATTERN "@(cpu_core|cpu_atom|cpu_lowpower|armv[6-9]_*|apple_*_pmu)"

/* PMU/BASE,TERMS/MODIFIERS or BASE/TERMS/MODIFIERS or BASE:MODIFIERS. An absent part is "". */
struct name_parts {
	char *storage;
	const char *pmu, *base, *terms;
	char *modifiers;
};

static void name_parts__free(struct name_parts *parts)
{
	free(parts->storage);
	free(parts->modifiers);
}

static bool is_core_pmu(const char *prefix, const char *terms)
{
	AUTO_FREE char *first_term = memory__string(terms, strcspn(terms, ",:"));

	return !fnmatch(CORE_PMU_PATTERN, prefix, FNM_EXTMATCH) ||
	       event_names__find(first_term, &(struct perf_event_attr){ 0 });
}

static struct name_parts split_name(const char *name)
{
	struct name_parts parts = { .storage = memory__copy_string(name), .pmu = "", .terms = "" };
	char *terms = parts.storage, *base = strsep(&terms, "/");
	char *last_slash = terms ? strrchr(terms, '/') : NULL;
	const char *outer_modifiers = "";

	if (last_slash) {
		*last_slash = '\0';
		outer_modifiers = last_slash + 1 + (last_slash[1] == ':');
	}
	parts.base = base;
	if (last_slash && is_core_pmu(base, terms)) {
		parts.pmu = base;
		parts.base = "cpu";
		base = NULL;
		if (*terms && terms[strcspn(terms, ",=")] != '=')
			parts.base = base = strsep(&terms, ",");
	}
	if (terms)
		parts.terms = terms;
	/* Older versions of perf put modifiers before the slash: cpu_core/cycles:ppp/. */
	strsep(&base, ":");
	parts.modifiers = memory__format("%s%s", base ? base : "", outer_modifiers);
	return parts;
}

/* Aliases of a generic event, such as cycles and cpu-cycles, give the same text. The caller frees it. */
static char *canonicalize_base(const char *base)
{
	struct perf_event_attr attr = { 0 };

	return event_names__find(base, &attr) ? event_names__describe(&attr) : memory__copy_string(base);
}

char *event_name__strip_pmu(const char *name)
{
	CLEANUP(name_parts__free) struct name_parts parts = split_name(name);

	if (!*parts.pmu)
		return memory__copy_string(name);
	if (*parts.terms)
		return memory__format("%s/%s/%s", parts.base, parts.terms, parts.modifiers);
	return memory__format("%s%s%s", parts.base, *parts.modifiers ? ":" : "", parts.modifiers);
}

bool event_name__has_pmu(const char *name)
{
	CLEANUP(name_parts__free) struct name_parts parts = split_name(name);

	return *parts.pmu;
}

static bool matches_optional_part(const char *part, const char *selector_part)
{
	return !*selector_part || text__equal(part, selector_part);
}

bool event_name__matches_selector(const char *name, const char *selector)
{
	CLEANUP(name_parts__free) struct name_parts actual = split_name(name);
	CLEANUP(name_parts__free) struct name_parts expected = split_name(selector);
	AUTO_FREE char *actual_base = canonicalize_base(actual.base);
	AUTO_FREE char *expected_base = canonicalize_base(expected.base);

	return text__equal(actual_base, expected_base) && matches_optional_part(actual.pmu, expected.pmu) &&
	       matches_optional_part(actual.terms, expected.terms) &&
	       matches_optional_part(actual.modifiers, expected.modifiers);
}

static u32 get_own_pmu_type(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX)
		return attr->type;
	return event_attr__get_extended_type(attr);
}

static u32 get_core_pmu_type(const struct event *event)
{
	u32 type = get_own_pmu_type(&event->attr);

	return type && (event_attr__get_extended_type(&event->attr) || event_name__has_pmu(event->name)) ? type : 0;
}

static u32 get_group_pmu_type(const struct event_list *events, const struct event *leader)
{
	u32 type = 0;

	for (u32 i = 0; i < leader->nr_members && !type; i++)
		type = get_core_pmu_type(events->items[leader->index + i]);
	return type;
}

/* Adds what the instances of one logical event have in common. Their periods and precisions may differ. */
static void add_identity(const struct event *event, struct buffer *key)
{
	CLEANUP(name_parts__free) struct name_parts parts = split_name(event->name);
	AUTO_FREE char *base = canonicalize_base(parts.base);
	const struct perf_event_attr *attr = &event->attr;

	buffer__format(key, "%s\n%u%u%u%u\n%s\n", base, attr->exclude_user, attr->exclude_kernel, attr->exclude_host,
		       attr->exclude_idle, event->request.cgroup ? event->request.cgroup : "");
	if (event_attr__get_extended_type(attr))
		buffer__format(key, "%u %u", attr->type, (u32)attr->config);
	else
		buffer__add_text(key, *parts.pmu ? parts.terms : event->name);
}

static void create_logical_event(struct event_list *events, struct event *first)
{
	AUTO_FREE char *name = event_name__strip_pmu(first->name);

	if (first->logical != first || text__equal(name, first->name))
		return;

	struct event *logical = NEW(struct event);

	*logical = *first;
	logical->name = TAKE(name);
	logical->logical = first->logical = logical;
	event_attr__clear_extended_type(&logical->attr);
	vector__push(&events->logical_events, logical);
}

void event_list__link_instances(struct event_list *events)
{
	CLEANUP(interner__free) struct interner pmu_keys = { 0 };
	CLEANUP(interner__free) struct interner logical_keys = { 0 };
	AUTO_VECTOR(u32) occurrence_counts = { 0 };	     /* by id in `pmu_keys` */
	AUTO_VECTOR(struct event *) first_instances = { 0 }; /* by id in `logical_keys` */
	AUTO_BUFFER(key);
	u32 group_type = 0;

	event_list__unlink_instances(events);
	for_each_item(item, events) {
		struct event *event = *item;
		u32 type = get_own_pmu_type(&event->attr);

		if (event->leader == event)
			group_type = get_group_pmu_type(events, event);
		if (event->request.is_internal || (!type && !group_type))
			continue;
		key.count = 0;
		add_identity(event, &key);

		/* With -e cycles,cycles, the Nth occurrence on one PMU belongs with the Nth on another. */
		size_t identity_size = key.count;

		buffer__add_u32(&key, type ? type : group_type);

		u32 occurrence = (*vector__at(&occurrence_counts, interner__add(&pmu_keys, key.items, key.count)))++;

		key.count = identity_size;
		buffer__add_u32(&key, occurrence);

		struct event **first = vector__at(&first_instances, interner__add(&logical_keys, key.items, key.count));

		if (*first) {
			create_logical_event(events, *first);
			event->logical = (*first)->logical;
		} else {
			*first = event;
		}
	}
}
