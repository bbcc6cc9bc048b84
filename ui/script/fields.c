#include "ui/script/fields.h"

#include "util/base/text.h"

#define WHO_AND_WHEN (FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT)
#define WHERE (FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO)

static const struct field {
	const char *name;
	unsigned int bit;
	u64 source; /* the part of a sample that it needs, or 0 */
} known_fields[] = {
	{ "comm", FIELD_COMM },
	{ "tid", FIELD_TID, PERF_SAMPLE_TID },
	{ "pid", FIELD_PID, PERF_SAMPLE_TID },
	{ "time", FIELD_TIME, PERF_SAMPLE_TIME },
	{ "cpu", FIELD_CPU, PERF_SAMPLE_CPU },
	{ "event", FIELD_EVENT },
	{ "trace", FIELD_TRACE },
	{ "ip", FIELD_IP, PERF_SAMPLE_IP },
	{ "sym", FIELD_SYM },
	{ "dso", FIELD_DSO },
	{ "addr", FIELD_ADDR, PERF_SAMPLE_ADDR },
	{ "symoff", FIELD_SYMOFF },
	{ "period", FIELD_PERIOD },
	{ "brstack", FIELD_BRSTACK, PERF_SAMPLE_BRANCH_STACK },
	{ "brstacksym", FIELD_BRSTACKSYM, PERF_SAMPLE_BRANCH_STACK },
	{ "weight", FIELD_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE },
	{ "ins_lat", FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT },
	{ "misc", FIELD_MISC },
	{ "srcline", FIELD_SRCLINE },
	{ "srcfile", FIELD_SRCFILE },
};

void script_fields__add_names(struct buffer *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++)
		buffer__format(names, "%s%s", i ? ", " : "", known_fields[i].name);
}

static struct error *parse_field(const char *word, struct field_choice *choice)
{
	const char *name = word + (*word == '+' || *word == '-');
	AUTO_BUFFER(names);

	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++) {
		if (!text__equal(known_fields[i].name, name))
			continue;
		*(*word == '-' ? &choice->removed : &choice->added) |= known_fields[i].bit;
		choice->replaces_default |= name == word;
		return NULL;
	}
	script_fields__add_names(&names);
	return error__usage("unknown field '%s'. The fields are: %s", name, buffer__text(&names));
}

struct error *script_fields__parse_option(const struct option *option, const char *argument, bool negated)
{
	static const char *const classes[] = { "hw:", "sw:", "trace:", "raw:", "break:" };
	struct field_selection *selection = option->value;
	const char *colon = strchr(argument, ':'), *list = colon ? colon + 1 : argument;
	struct field_choice change = { 0 };
	bool has_class = false;

	for_each_word(word, list, ", ")
		TRY(parse_field(word, &change));
	if (!colon && !change.added && !change.removed)
		return error__usage("the list of fields is empty");
	change.replaces_default |= !change.added && !change.removed;
	for (size_t i = 0; i < NR_CLASSES; i++) {
		struct field_choice *choice = &selection->by_class[i];

		if (colon && !text__starts_with(argument, classes[i]))
			continue;
		has_class = true;
		if (change.replaces_default)
			*choice = (struct field_choice){ .replaces_default = true };
		choice->added = (choice->added | change.added) & ~change.removed;
		choice->removed = (choice->removed & ~change.added) | change.removed;
	}
	return has_class ? NULL : error__usage("'%s' does not start with hw:, sw:, trace:, raw: or break:", argument);
}

static enum event_class class_of(const struct event *event)
{
	static const enum event_class by_type[] = { [PERF_TYPE_SOFTWARE] = CLASS_SW,
						    [PERF_TYPE_TRACEPOINT] = CLASS_TRACE,
						    [PERF_TYPE_RAW] = CLASS_RAW,
						    [PERF_TYPE_BREAKPOINT] = CLASS_BREAK };

	return event->attr.type < ARRAY_SIZE(by_type) ? by_type[event->attr.type] : CLASS_HW;
}

static unsigned int default_fields(const struct event *event, bool shows_callchains)
{
	if (class_of(event) == CLASS_TRACE)
		return WHO_AND_WHEN | FIELD_TRACE |
		       (shows_callchains && event__has(event, PERF_SAMPLE_CALLCHAIN) ? WHERE : 0U);
	return WHO_AND_WHEN | WHERE | FIELD_PERIOD |
	       (class_of(event) == CLASS_RAW ? FIELD_ADDR | FIELD_WEIGHT | FIELD_INS_LAT : 0U);
}

struct error *script_fields__resolve(const struct field_selection *selection, const struct event_list *events,
				     bool shows_callchains, unsigned int *fields)
{
	unsigned int asked = 0, found = 0;

	for_each_item(item, events) {
		const struct event *event = *item;
		const struct field_choice *choice = &selection->by_class[class_of(event)];
		unsigned int *shown = &fields[event->index];

		*shown = ((choice->replaces_default ? 0 : default_fields(event, shows_callchains)) | choice->added) &
			 ~choice->removed;
		for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++) {
			if (known_fields[i].source && !event__has(event, known_fields[i].source))
				*shown &= ~known_fields[i].bit;
		}
		asked |= choice->added;
		found |= *shown;
	}
	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++) {
		if (asked & ~found & known_fields[i].bit)
			return error__new("the recording's samples do not have the field '%s'", known_fields[i].name);
	}
	if ((asked & (FIELD_SYM | FIELD_DSO)) && !(found & (FIELD_IP | FIELD_ADDR | FIELD_BRSTACK | FIELD_BRSTACKSYM)))
		return error__usage("the fields sym and dso describe an address: add ip or addr");
	if ((asked & (FIELD_SRCLINE | FIELD_SRCFILE)) && !(found & FIELD_IP))
		return error__usage("the fields srcline and srcfile describe an address: add ip");
	return NULL;
}
