#include "util/capture/event-terms.h"
#include "util/base/near-names.h"
#include "util/base/text.h"
#include "util/capture/settings.h"
#include "util/event/event-names.h"
#include <errno.h>

#define MODIFIERS "ukhIGHpPSDWe"
#define MAX_PRECISION 3
#define BRANCH_LEVELS (PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)

struct term_context {
	struct event *event;
	const struct pmu *pmu;
	char *unanswered; /* a term that an alias leaves to the user, as "?" */
};

static const char *const common_terms[] = { "config",	 "config1",	"config2",    "name",
					    "period",	 "freq",	"call-graph", "stack-size",
					    "max-stack", "branch_type", "inherit",    "no-inherit" };

static struct error *parse_number(const char *name, const char *text, u64 max, u64 *value)
{
	char *end;

	errno = 0;
	*value = text ? strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16) : 1;
	if (text && (errno || end == text || *end || *text == '-'))
		return error__usage("%s needs a number, not '%s'", name, text);
	return *value > max ? error__usage("%s is at most %" PRIu64 " (0x%" PRIx64 ")", name, max, max) : NULL;
}

static bool is_config(const char *name)
{
	return text__equal(name, "config") || text__equal(name, "config1") || text__equal(name, "config2");
}

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
	return text__equal(name, "config")    ? &attr->config
	       : text__equal(name, "config1") ? &attr->config1
					      : &attr->config2;
}

/* A format such as "config:0-7,32-35" says which bits take the value's, from the lowest up. */
static struct error *apply_format(struct perf_event_attr *attr, char *format, const char *name, const char *text)
{
	const char *field_name = strsep(&format, ":");
	__u64 *field = config_field(attr, field_name);
	AUTO_FREE id_set bits = { 0 };
	u64 value;

	if (!is_config(field_name) || !format || !error__succeeded(id_set__parse_cpus(&bits, format)) ||
	    *vector__last(&bits) >= 64)
		return error__usage("the kernel keeps %s in a field that prof cannot set", name);
	TRY(parse_number(name, text, UINT64_MAX >> (64 - bits.count), &value));
	for (size_t i = 0; i < bits.count; i++)
		*field = (*field & ~(UINT64_C(1) << bits.items[i])) | (value >> i & 1) << bits.items[i];
	return NULL;
}

static struct error *set_call_graph(struct event_request *request, const char *mode)
{
	static const char *const modes[] = {
		[CALL_GRAPH_NONE] = "no", [CALL_GRAPH_FP] = "fp", [CALL_GRAPH_DWARF] = "dwarf"
	};

	request->has_call_graph = true;
	for (request->call_graph = 0; mode && request->call_graph < ARRAY_SIZE(modes); request->call_graph++) {
		if (text__equal(mode, modes[request->call_graph]))
			return NULL;
	}
	return error__usage("call-graph is one of dwarf, fp and no");
}

static struct error *apply_common(struct event *event, const char *name, const char *text)
{
	struct perf_event_attr *attr = &event->attr;
	u64 value = 0;

	if (text__equal(name, "name")) {
		if (!text || !*text)
			return error__usage("name needs a value");
		event__rename(event, text);
	} else if (text__equal(name, "call-graph")) {
		return set_call_graph(&event->request, text);
	} else if (text__equal(name, "branch_type")) {
		TRY(branch_filter__parse(text ? text : "any", &value));
		attr->branch_sample_type = value;
	} else if (text__equal(name, "stack-size")) {
		TRY(parse_number(name, text, MAX_STACK_BYTES, &value));
		event->request.stack_bytes = (u32)ROUND_UP(value, sizeof(u64));
	} else if (text__equal(name, "max-stack")) {
		TRY(parse_number(name, text, UINT16_MAX, &value));
		attr->sample_max_stack = (u16)value;
	} else if (strstr(name, "inherit")) {
		TRY(parse_number(name, text, 1, &value));
		event->request.forbids_inheritance = text__equal(name, "inherit") != value;
	} else if (is_config(name)) {
		TRY(parse_number(name, text, UINT64_MAX, &value));
		*config_field(attr, name) = value;
	} else {
		TRY(parse_number(name, text, INT64_MAX, &value));
		attr->freq = text__equal(name, "freq");
		attr->sample_period = value;
	}
	return NULL;
}

static void offer(void *context, const char *name)
{
	near_names__offer(context, name);
}

static void add_term_name(void *list, const char *name)
{
	buffer__format(list, " %s,", name);
}

static struct error *unknown_term(const struct pmu *pmu, const char *name)
{
	struct near_names near = { .typed = name };
	AUTO_BUFFER(advice);

	buffer__add_text(&advice, "The terms are");
	if (pmu) {
		pmu__visit(pmu, "format", add_term_name, &advice);
		pmu__visit(pmu, "format", offer, &near);
		pmu__visit(pmu, "events", offer, &near);
	}
	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++) {
		add_term_name(&advice, common_terms[i]);
		near_names__offer(&near, common_terms[i]);
	}
	*vector__last(&advice) = '.';
	return near_names__advise(&near, error__usage("%s has no term '%s'", pmu ? pmu->name : "this event", name),
				  buffer__text(&advice));
}

static struct error *apply_terms(struct term_context *context, const char *terms, bool is_alias);

static struct error *apply_alias(struct term_context *context, const char *name, const char *terms)
{
	struct event_request *request = &context->event->request;
	AUTO_FREE char *scale = pmu__read(context->pmu, "events", name, ".scale");

	free(request->unit);
	request->unit = pmu__read(context->pmu, "events", name, ".unit");
	request->scale = scale ? strtod(scale, NULL) : 0;
	return apply_terms(context, terms, true);
}

static struct error *apply_term(struct term_context *context, const char *name, const char *text, bool is_in_alias)
{
	const struct pmu *pmu = context->pmu;
	struct perf_event_attr *attr = &context->event->attr, generic = { 0 };
	AUTO_FREE char *format = pmu ? pmu__read(pmu, "format", name, "") : NULL;
	bool may_be_event = pmu && !text && !is_in_alias;
	AUTO_FREE char *alias = may_be_event ? pmu__read(pmu, "events", name, "") : NULL;
	u64 raw;

	if (context->unanswered && text__equal(context->unanswered, name))
		free(TAKE(context->unanswered));
	if (is_in_alias && text && text__equal(text, "?")) {
		context->unanswered = context->unanswered ? context->unanswered : memory__copy_string(name);
		return NULL;
	}
	if (format)
		return apply_format(attr, format, name, text);
	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++) {
		if (text__equal(name, common_terms[i]))
			return apply_common(context->event, name, text);
	}
	if (may_be_event && pmu->is_core && event_names__find(name, &generic) && generic.type != PERF_TYPE_SOFTWARE) {
		attr->type = generic.type;
		attr->config = generic.config | (pmu->cpus.count ? (u64)pmu->type << PERF_PMU_TYPE_SHIFT : 0);
	} else if (alias) {
		return apply_alias(context, name, alias);
	} else if (may_be_event && *name == 'r' && text__to_hex(name + 1, &raw)) {
		attr->config = raw;
	} else {
		return unknown_term(pmu, name);
	}
	return NULL;
}

static struct error *apply_terms(struct term_context *context, const char *terms, bool is_alias)
{
	for (const char *at = terms; *(at += strspn(at, ", "));) {
		size_t length = text__span_unquoted(at, ",");
		AUTO_FREE char *copy = memory__string(at, length);
		char *value = copy;
		const char *name = text__trim(strsep(&value, "="));

		if (value && *value == '\'' && strchr(value + 1, '\''))
			*strchrnul(++value, '\'') = '\0';

		struct error *error = apply_term(context, name, value ? text__trim(value) : NULL, is_alias);

		if (error)
			return is_alias ? error : error__move(error, (size_t)(at - terms));
		at += length;
	}
	return NULL;
}

struct error *event_terms__apply(struct event *event, const struct pmu *pmu, const char *terms)
{
	struct term_context context = { .event = event, .pmu = pmu };
	struct error *error = apply_terms(&context, terms, false);
	AUTO_FREE char *unanswered = context.unanswered;

	return error || !unanswered ? error
				    : error__move(error__usage("this event needs %s=VALUE", unanswered), strlen(terms));
}

bool event_modifiers__are_letters(const char *word)
{
	return !word[strspn(word, MODIFIERS)];
}

static u32 count_letter(const char *letters, char wanted)
{
	u32 count = 0;

	for (; *letters; letters++)
		count += *letters == wanted;
	return count;
}

struct error *event_modifiers__check(const char *letters)
{
	if (!event_modifiers__are_letters(letters))
		return error__move(
			error__usage("'%s' is not a list of event modifiers: they are the letters of " MODIFIERS,
				     letters),
			strspn(letters, MODIFIERS));
	return count_letter(letters, 'p') > MAX_PRECISION
		       ? error__usage("'%s' is too precise: give up to three p", letters)
		       : NULL;
}

void event_modifiers__apply(struct event *event, const char *own, const char *of_group)
{
	AUTO_FREE char *letters = memory__format("%s%s", own, of_group);
	struct perf_event_attr *attr = &event->attr;
	struct event_request *request = &event->request;

	if (strpbrk(letters, "ukh")) {
		attr->exclude_user = !strchr(letters, 'u');
		attr->exclude_kernel = !strchr(letters, 'k');
		attr->exclude_hv = !strchr(letters, 'h');
	}
	attr->exclude_host = strchr(letters, 'G') && !strchr(letters, 'H');
	attr->exclude_guest = !strchr(letters, 'G') && (!*own || strpbrk(letters, "Hup"));
	attr->exclude_idle = !!strchr(letters, 'I');
	attr->pinned = strchr(letters, 'D') && event->leader == event;
	attr->exclusive = strchr(letters, 'e') && event->leader == event;
	request->takes_any_precision = strchr(letters, 'P');
	attr->precise_ip =
		(request->takes_any_precision ? MAX_PRECISION : MIN(count_letter(letters, 'p'), MAX_PRECISION)) &
		MAX_PRECISION;
	request->reads_group = strchr(letters, 'S');
	request->is_weak = strchr(letters, 'W');
	request->modifiers = TAKE(letters);
}

struct error *branch_filter__parse(const char *words, u64 *bits)
{
	/* By the number of their bit. */
	static const char *const names[] = { "u",	  "k",	       "hv",	   "any",   "any_call",
					     "any_ret",	  "ind_call",  "abort_tx", "in_tx", "no_tx",
					     "cond",	  "stack",     "ind_jmp",  "call",  "no_flags",
					     "no_cycles", "save_type", "hw_index", "priv" };

	*bits = 0;
	for_each_word(word, words, ", ") {
		struct near_names near = { .typed = word };
		size_t bit = 0;

		while (bit < ARRAY_SIZE(names) && strcasecmp(word, names[bit]) != 0)
			bit++;
		for (size_t i = 0; bit == ARRAY_SIZE(names) && i < bit; i++)
			near_names__offer(&near, names[i]);
		if (bit == ARRAY_SIZE(names))
			return near_names__advise(&near, error__usage("'%s' is not a kind of branch", word),
						  "Try any, any_call, any_ret or cond.");
		*bits |= UINT64_C(1) << bit;
	}
	*bits |= *bits & ~(u64)BRANCH_LEVELS ? 0 : PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}
