#include "util/hist/sort-key.h"

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/data/cpu-topology.h"
#include "util/event/branch.h"

#define ADDRESS_DIGITS 16
#define TID_WIDTH 7
#define INLINED UINT64_MAX /* as a symbol's number: wherever a function was inlined, it is one row */

#define DEFINE_VALUE(name)                                                                                             \
	static struct sort_value name(const struct sort_key *key, struct sort_environment *environment,                \
				      const struct subject *subject)

static struct sort_value text_value(struct sort_environment *environment, const char *text)
{
	return (struct sort_value){ .text = interner__string(environment->strings, text) };
}

void sort_environment__clear_id_caches(struct sort_environment *environment)
{
	environment->thread_names.count = 0;
	environment->object_names.count = 0;
	environment->scopes.count = 0;
}

void sort_environment__free(struct sort_environment *environment)
{
	vector__free(&environment->thread_names);
	vector__free(&environment->object_names);
	vector__free(&environment->scopes);
	free(environment->nodes);
	buffer__free(&environment->scratch);
}

static const char *thread_name(struct sort_environment *environment, u32 name, s32 tid)
{
	const char **known = vector__at(&environment->thread_names, name);

	if (!*known || name == NAME_UNKNOWN) {
		environment->scratch.count = 0;
		machine__add_thread_name(environment->machine, name, tid, &environment->scratch);
		*known = interner__string(environment->strings, buffer__text(&environment->scratch));
	}
	return *known;
}

DEFINE_VALUE(comm_value)
{
	return (struct sort_value){ .text = thread_name(environment, subject->context->comm, subject->context->tid) };
}

static struct sort_value task_value(struct sort_environment *environment, s32 tid)
{
	return (struct sort_value){ .text = thread_name(environment, machine__last_name(environment->machine, tid),
							tid),
				    .number = (u64)(s64)tid };
}

DEFINE_VALUE(tid_value)
{
	return task_value(environment, subject->context->tid);
}

DEFINE_VALUE(tgid_value)
{
	return task_value(environment, subject->context->pid);
}

static void format_task(const struct sort_value *value, struct buffer *out)
{
	buffer__add_signed(out, (s64)value->number, TID_WIDTH);
	buffer__add_char(out, ':');
	text__add_name(out, value->text);
}

static const char *object_name(struct sort_environment *environment, const struct place *place)
{
	const struct object *object = environment->machine->objects.items[where__object(place->key.where)];
	const char **known = vector__at(&environment->object_names, object->id);
	bool is_renamed = object->is.kind == OBJECT_KERNEL && environment->kernel_name;

	if (!*known && object->id != OBJECT_UNKNOWN)
		*known =
			interner__string(environment->strings, is_renamed ? environment->kernel_name : object->is.name);
	return *known;
}

static const char *scope_of(struct sort_environment *environment, const struct place *place)
{
	static const char levels[] = "Hk.HguHH"; /* by cpumode */
	const char **known = vector__at(&environment->scopes, where__object(place->key.where) * strlen(levels) +
								      where__cpumode(place->key.where));

	if (!*known) {
		const char *name = object_name(environment, place);
		AUTO_FREE char *scope =
			memory__format("%c%s", levels[where__cpumode(place->key.where)], name ? name : "");

		*known = interner__string(environment->strings, scope);
	}
	return *known;
}

static const struct place *place_for(const struct sort_key *key, const struct subject *subject)
{
	return key->needs & NEEDS_BRANCH_TARGET ? subject->target : subject->place;
}

DEFINE_VALUE(dso_value)
{
	return (struct sort_value){ .text = object_name(environment, place_for(key, subject)) };
}

static void format_dso(const struct sort_value *value, struct buffer *out)
{
	text__add_name(out, value->text ? value->text : "[unknown]");
}

DEFINE_VALUE(symbol_value)
{
	const struct place *place = place_for(key, subject);
	struct sort_value value = { .text = place->name,
				    .scope = scope_of(environment, place),
				    .number = place->key.address };

	if (place__is_inlined(place))
		value.number = INLINED;
	else if (place->symbol && (key->needs & NEEDS_ADDRESS))
		value.number -= place->symbol->start;
	else if (place->symbol)
		value.number = environment->matches_by_name ? 0 : place->symbol->start;
	return value;
}

static void format_symbol(const struct sort_value *value, struct buffer *out)
{
	buffer__add(out, (char[]){ '[', value->scope[0], ']', ' ' }, strlen("[.] "));
	if (value->text) {
		text__add_name(out, value->text);
		buffer__add_text(out, value->number == INLINED ? INLINED_SUFFIX : "");
		return;
	}
	if (value->number)
		buffer__add_text(out, "0x");
	buffer__add_hex(out, value->number, ADDRESS_DIGITS, '0');
}

static void format_symbol_offset(const struct sort_value *value, struct buffer *out)
{
	format_symbol(value, out);
	if (value->text && value->number != INLINED)
		buffer__format(out, "+0x%" PRIx64, value->number);
}

DEFINE_VALUE(line_value)
{
	return (struct sort_value){ .text = subject->place->line };
}

DEFINE_VALUE(file_value)
{
	return (struct sort_value){ .text = subject->place->file };
}

DEFINE_VALUE(parent_value)
{
	return (struct sort_value){ .text = subject->parent ? subject->parent->name : NULL };
}

static void format_parent(const struct sort_value *value, struct buffer *out)
{
	text__add_name(out, value->text ? value->text : "[other]");
}

DEFINE_VALUE(state_value)
{
	return text_value(environment, (char[]){ subject->context->state, 0 });
}

DEFINE_VALUE(cpu_value)
{
	return (struct sort_value){ .number = (u64)(s64)subject->context->cpu };
}

DEFINE_VALUE(socket_value)
{
	return (struct sort_value){ .number = (u64)(s64)cpu_topology__socket(environment->recording,
									     subject->context->cpu) };
}

DEFINE_VALUE(node_value)
{
	u32 cpu = (u32)subject->context->cpu;

	if (!environment->nodes)
		environment->nodes = cpu_topology__list_nodes(environment->recording);
	return (struct sort_value){ .number = (u64)(s64)(cpu < MAX_CPUS ? environment->nodes[cpu] : -1) };
}

DEFINE_VALUE(data_node_value)
{
	return (struct sort_value){ .number = (u64)subject->details->data_node };
}

static void format_node(const struct sort_value *value, struct buffer *out)
{
	if ((s64)value->number < 0)
		buffer__add_text(out, "N/A");
	else
		buffer__add_decimal(out, value->number, 0, ' ');
}

static void format_three_digits(const struct sort_value *value, struct buffer *out)
{
	buffer__format(out, "%.3d", (int)value->number);
}

DEFINE_VALUE(time_value)
{
	environment->scratch.count = 0;
	buffer__add_time(&environment->scratch, subject->details->time, 0, environment->has_nanoseconds);
	return (struct sort_value){ .text = interner__string(environment->strings, buffer__text(&environment->scratch)),
				    .number = subject->details->time };
}

DEFINE_VALUE(cgroup_value)
{
	const char *path = machine__cgroup(environment->machine, subject->details->cgroup);

	return text_value(environment, !subject->details->cgroup ? "N/A" : path ? path : "unknown");
}

DEFINE_VALUE(mispredict_value)
{
	u64 flags = subject->details->branch_flags;

	return text_value(environment, flags & BRANCH_MISPREDICTED ? "Y" : flags & BRANCH_PREDICTED ? "N" : "N/A");
}

DEFINE_VALUE(abort_value)
{
	return text_value(environment, subject->details->branch_flags & BRANCH_ABORT ? "A" : ".");
}

DEFINE_VALUE(transaction_value)
{
	return text_value(environment, subject->details->branch_flags & BRANCH_IN_TRANSACTION ? "T" : ".");
}

DEFINE_VALUE(cycles_value)
{
	return (struct sort_value){ .number = branch__cycles(subject->details->branch_flags) };
}

static void format_cycles(const struct sort_value *value, struct buffer *out)
{
	if (value->number)
		buffer__add_decimal(out, value->number, 0, ' ');
	else
		buffer__add_char(out, '-');
}

DEFINE_VALUE(trace_value)
{
	const struct event *event = environment->recording->events.items[subject->context->event];
	const u8 *raw = (const u8 *)(subject->details + 1);
	u32 size = (u32)subject->raw_size;

	environment->scratch.count = 0;
	if (!event->tracepoint || (key->event && key->event != event))
		buffer__add_text(&environment->scratch, "N/A");
	else if (key->field)
		trace_printer__add_field(environment->printer, event->tracepoint, key->field, key->is_raw, raw, size,
					 &environment->scratch);
	else
		trace_printer__add(environment->printer, event->tracepoint, raw, size, &environment->scratch);
	return text_value(environment, buffer__text(&environment->scratch));
}

#define FROM (NEEDS_BRANCHES)
#define TO (NEEDS_BRANCHES | NEEDS_BRANCH_TARGET)
#define FLAGS (NEEDS_BRANCHES | NEEDS_BRANCH_FLAGS)
#define EXACT (NEEDS_SYMBOL | NEEDS_ADDRESS)

/* clang-format off */
static const struct sort_key keys[] = {
	{ "pid",         NULL,  "    Pid:Command",       NEEDS_TID,           .value = tid_value,         .format = format_task, .is_number = true },
	{ "tid",         NULL,  "    Tid:Command",       NEEDS_TID,           .value = tid_value,         .format = format_task, .is_number = true },
	{ "tgid",        NULL,  "   Tgid:Command",       NEEDS_PID,           .value = tgid_value,        .format = format_task, .is_number = true },
	{ "comm",        NULL,  "Command",               NEEDS_COMM,          .value = comm_value },
	{ "dso",         NULL,  "Shared Object",         NEEDS_OBJECT,        .value = dso_value,         .format = format_dso },
	{ "symbol",      "sym", "Symbol",                NEEDS_SYMBOL,        .value = symbol_value,      .format = format_symbol, .alignment = ALIGN_LEFT_RAGGED },
	{ "symoff",      NULL,  "Symbol Offset",         EXACT,               .value = symbol_value,      .format = format_symbol_offset, .alignment = ALIGN_LEFT_RAGGED },
	{ "srcline",     NULL,  "Source:Line",           NEEDS_LINE,          .value = line_value,        .alignment = ALIGN_LEFT_RAGGED },
	{ "srcfile",     NULL,  "Source File",           NEEDS_LINE,          .value = file_value,        .alignment = ALIGN_LEFT_RAGGED },
	{ "parent",      NULL,  "Parent symbol",         NEEDS_PARENT | NEEDS_STACK, .value = parent_value, .format = format_parent },
	{ "cpu",         NULL,  "CPU",                   NEEDS_CPU,           .value = cpu_value,         .format = format_three_digits, .is_number = true, .alignment = ALIGN_RIGHT },
	{ "socket",      NULL,  "Socket",                NEEDS_CPU,           .value = socket_value,      .format = format_three_digits, .is_number = true, .alignment = ALIGN_RIGHT },
	{ "node",        NULL,  "Node",                  NEEDS_CPU,           .value = node_value,        .format = format_node, .is_number = true, .alignment = ALIGN_RIGHT },
	{ "data_node",   NULL,  "Data Node",             NEEDS_DATA_NODE,     .value = data_node_value,   .format = format_node, .is_number = true, .alignment = ALIGN_RIGHT },
	{ "state",       NULL,  "State",                 NEEDS_STATE,         .value = state_value },
	{ "time",        NULL,  "Time",                  NEEDS_TIME,          .value = time_value,        .is_number = true, .min_width = 12 },
	{ "cgroup",      NULL,  "Cgroup",                NEEDS_CGROUP,        .value = cgroup_value,      .alignment = ALIGN_LEFT_RAGGED },
	{ "trace",       NULL,  "Trace output",          NEEDS_RAW,           .value = trace_value,       .alignment = ALIGN_LEFT_RAGGED },
	{ "dso_from",    NULL,  "Source Shared Object",  FROM | NEEDS_OBJECT, .value = dso_value,         .format = format_dso },
	{ "dso_to",      NULL,  "Target Shared Object",  TO | NEEDS_OBJECT,   .value = dso_value,         .format = format_dso },
	{ "symbol_from", "sym_from", "Source Symbol",    FROM | NEEDS_SYMBOL, .value = symbol_value,      .format = format_symbol, .alignment = ALIGN_LEFT_RAGGED },
	{ "symbol_to",   "sym_to", "Target Symbol",      TO | NEEDS_SYMBOL,   .value = symbol_value,      .format = format_symbol, .alignment = ALIGN_LEFT_RAGGED },
	{ "addr_from",   NULL,  "Source Address",        FROM | EXACT,        .value = symbol_value,      .format = format_symbol_offset, .alignment = ALIGN_LEFT_RAGGED },
	{ "addr_to",     NULL,  "Target Address",        TO | EXACT,          .value = symbol_value,      .format = format_symbol_offset, .alignment = ALIGN_LEFT_RAGGED },
	{ "mispredict",  NULL,  "Branch Mispredicted",   FLAGS,               .value = mispredict_value },
	{ "abort",       NULL,  "Transaction abort",     FLAGS,               .value = abort_value },
	{ "in_tx",       NULL,  "Branch in transaction", FLAGS,               .value = transaction_value },
	{ "cycles",      NULL,  "Basic Block Cycles",    FLAGS,               .value = cycles_value,      .format = format_cycles, .is_number = true },
};
/* clang-format on */

const struct sort_key *sort_key__find(const char *name, bool exactly)
{
	for (const struct sort_key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
		if (!strncasecmp(key->name, name, strlen(name) + exactly) ||
		    (key->alias && !strcasecmp(key->alias, name)))
			return key;
	}
	return NULL;
}

void sort_key__add_names(struct buffer *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		buffer__format(names, "%s, ", keys[i].name);
	buffer__add_text(names, "trace_fields");
}

static void add_field_keys(const struct event *event, const char *wanted, bool is_raw, struct arena *arena,
			   sort_key_list *list)
{
	const char *name;

	for (size_t i = 0; (name = tracepoint__field_name(event->tracepoint, i)); i++) {
		if (text__equal(wanted, "*") ? text__starts_with(name, "common_") : !text__equal(wanted, name))
			continue;
		struct tracepoint_field field = tracepoint__field(event->tracepoint, name);
		struct sort_key key = { .name = name,
					.title = name,
					.needs = NEEDS_RAW,
					.alignment = ALIGN_RIGHT,
					/* Room for a number in hexadecimal. */
					.min_width = field.is_text ? field.size : field.size * 2 + 2,
					.value = trace_value,
					.event = event,
					.field = name,
					.is_raw = is_raw };

		vector__push(list, arena__copy(arena, &key, sizeof(key)));
	}
}

void sort_key__find_fields(const char *name, const struct event_list *events, struct arena *arena, sort_key_list *list)
{
	AUTO_FREE char *copy = memory__copy_string(name);
	char *option = copy, *field = strsep(&option, "/");
	const char *event_name = strchr(field, '.') ? strsep(&field, ".") : "";

	if (option && !text__equal(option, "raw"))
		return;
	for_each_item(event, events) {
		if ((*event)->tracepoint && strstr((*event)->name, event_name))
			add_field_keys(*event, text__equal(field, "trace_fields") ? "*" : field, option, arena, list);
	}
}

static int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : !a || !b ? COMPARE(!a, !b) : strcmp(a, b);
}

int sort_key__compare(const struct sort_key *key, const struct sort_value *a, const struct sort_value *b)
{
	int order = key->is_number ? COMPARE((s64)a->number, (s64)b->number) : 0;

	if (!order)
		order = compare_texts(a->text, b->text);
	if (!order)
		order = COMPARE(a->number, b->number);
	return order ? order : compare_texts(a->scope, b->scope);
}

void sort_key__format(const struct sort_key *key, const struct sort_value *value, struct buffer *out)
{
	if (key->format)
		key->format(value, out);
	else
		text__add_name(out, value->text);
}

void sort_key__add_plain(const struct sort_key *key, const struct sort_value *value, struct buffer *out)
{
	if (value->text)
		buffer__add_text(out, value->text);
	if (key->value == symbol_value && value->text && value->number == INLINED)
		buffer__add_text(out, INLINED_SUFFIX);
	else if (key->value == symbol_value && (!value->text || (key->needs & NEEDS_ADDRESS)))
		buffer__format(out, "%s0x%" PRIx64, value->text ? "+" : "", value->number);
	else if (!value->text)
		key->format(value, out);
}

size_t sort_key__width(const struct sort_key *key, const struct sort_value *value, size_t length)
{
	/* perf leaves room for an address. */
	size_t least = value->text		      ? 0
		       : key->format == format_dso    ? ADDRESS_DIGITS
		       : key->format == format_symbol ? strlen("[.] 0x") + ADDRESS_DIGITS
						      : 0;

	/* It also lets the -001 of an unknown CPU stick out. */
	return key->value == cpu_value && (s64)value->number < 0 ? 0 : MAX(length, least);
}
