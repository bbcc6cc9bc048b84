#include "util/sched/decoder.h"

#include <ctype.h>

#include "util/base/id-set.h"
#include "util/base/text.h"
#include "util/sched/sleep-stack.h"
#include "util/sched/task.h"

/* In common_flags: a hard or soft interrupt, or an NMI. */
#define IN_INTERRUPT (0x08 | 0x10 | 0x40)

/* The states of Linux 4.14 and later, for a format that does not list its own. */
#define USUAL_SLEEP_STATES 0xffU
#define USUAL_LETTERS "SDTtXZPI"
#define USUAL_DEAD_STATES 0x30U

enum {
	FIELD_TID,
	FIELD_NAME,
	FIELD_OTHER_TID,
	FIELD_VALUE,
	FIELD_EXTRA,
	FIELD_OPTIONAL,
	NR_FIELDS
};

static const struct known_tracepoint {
	const char *name;
	enum sched_kind kind;
	const char *fields[NR_FIELDS];
} known_tracepoints[] = {
	{ "sched_switch",
	  SCHED_SWITCH,
	  { "next_pid", "next_comm", "prev_pid", "prev_state", "prev_comm", "prev_prio" } },
	{ "sched_waking", SCHED_WAKEUP, { "pid", "comm", "common_pid", "target_cpu", "common_flags" } },
	{ "sched_wakeup", SCHED_WAKEUP, { "pid", "comm", "common_pid", "target_cpu", "common_flags" } },
	{ "sched_wakeup_new", SCHED_WAKEUP_NEW, { "pid", "comm", "common_pid", "target_cpu", "common_flags" } },
	{ "sched_stat_runtime", SCHED_RUNTIME, { "pid", "comm", "common_pid", "runtime" } },
	{ "sched_migrate_task", SCHED_MIGRATION, { "pid", "comm", "common_pid", "dest_cpu", NULL, "orig_cpu" } },
	{ "sched_process_fork", SCHED_FORK, { "child_pid", "child_comm", "common_pid" } },
};

struct format {
	enum sched_kind kind;
	u64 size; /* of the raw data that holds all the fields */
	struct tracepoint_field fields[NR_FIELDS];
	u64 sleep_states, dead_states;
	char letters[64]; /* by the lowest bit of a state */
};

struct sched_decoder {
	struct format *formats; /* by event */
	struct stack_annotator *annotator;
};

static void note_state(void *context, u64 bits, const char *letter)
{
	struct format *format = context;

	format->sleep_states |= bits;
	if (bits && isalpha((u8)*letter))
		format->letters[__builtin_ctzll(bits)] = *letter;
	if (text__equal(letter, "X") || text__equal(letter, "Z") || text__equal(letter, "x"))
		format->dead_states |= bits;
}

static struct error *learn_format(const struct event *event, const struct known_tracepoint *known,
				  struct format *format)
{
	format->kind = known->kind;
	for (size_t i = 0; i < NR_FIELDS && known->kind; i++) {
		bool is_optional = i == FIELD_OPTIONAL ||
				   (i != FIELD_TID && (known->kind == SCHED_WAKEUP || known->kind == SCHED_WAKEUP_NEW));

		if (!known->fields[i])
			continue;
		format->fields[i] = tracepoint__field(event->tracepoint, known->fields[i]);
		format->size = MAX(format->size, tracepoint_field__end(&format->fields[i]));
		if (!format->fields[i].size && !is_optional)
			return error__new("its format of %s lacks the field %s", event->name, known->fields[i]);
	}
	if (!event__has(event, PERF_SAMPLE_RAW) || !event__has(event, PERF_SAMPLE_TIME) ||
	    !event__has(event, PERF_SAMPLE_CPU))
		return error__new("its samples of %s lack their time, CPU or fields. Use 'prof sched record'.",
				  event->name);
	/* With PERF_SAMPLE_PERIOD and a fixed period, the kernel samples every hit. */
	if (event->attr.freq || (event->attr.sample_period > 1 && !event__has(event, PERF_SAMPLE_PERIOD)))
		return error__new("it has only some of the hits of %s, because of -F or -c. Use 'prof sched record'.",
				  event->name);
	tracepoint__visit_flags(event->tracepoint, note_state, format);
	if (!format->sleep_states) {
		format->sleep_states = USUAL_SLEEP_STATES;
		format->dead_states = USUAL_DEAD_STATES;
		strcpy(format->letters, USUAL_LETTERS); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
	}
	return NULL;
}

static const struct known_tracepoint *recognize(const struct event *event)
{
	if (!event->tracepoint || !text__equal(tracepoint__system(event->tracepoint), "sched"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(known_tracepoints); i++) {
		if (text__equal(tracepoint__name(event->tracepoint), known_tracepoints[i].name))
			return &known_tracepoints[i];
	}
	return NULL;
}

enum sched_kind sched_decoder__get_kind(const struct event *event)
{
	const struct known_tracepoint *known = recognize(event);

	return known ? known->kind : SCHED_NOTHING;
}

struct error *sched_decoder__no_events(const struct recording *recording)
{
	return error__new("%s has no scheduler events. Record them with 'prof sched record -- COMMAND'.",
			  recording->name);
}

const struct event *sched_decoder__switch_event(const struct recording *recording)
{
	for_each_item(event, &recording->events) {
		if (sched_decoder__get_kind(*event) == SCHED_SWITCH)
			return *event;
	}
	return NULL;
}

struct error *sched_decoder__new(const struct recording *recording, struct stack_annotator *annotator,
				 struct sched_decoder **result)
{
	AUTO_FREE struct format *formats = NEW_ARRAY(struct format, recording->events.count);

	for_each_item(event, &recording->events) {
		const struct known_tracepoint *known = recognize(*event);

		if (!known)
			continue;
		TRY(error__prefix(learn_format(*event, known, &formats[(*event)->index]), "%s", recording->name));
	}
	if (!sched_decoder__switch_event(recording))
		return sched_decoder__no_events(recording);
	*result = NEW(struct sched_decoder);
	(*result)->formats = TAKE(formats);
	(*result)->annotator = annotator;
	return NULL;
}

void sched_decoder__free(struct sched_decoder *decoder)
{
	if (decoder)
		free(decoder->formats);
	free(decoder);
}

static ALWAYS_INLINE struct sched_name read_name(const struct tracepoint_field *field, const struct sample *sample,
						 const u8 *record)
{
	u32 size;
	const char *name = tracepoint_field__bytes(field, sample->raw, sample->raw_size, &size);

	return (struct sched_name){ .offset = (u16)((const u8 *)name - record), .size = (u16)size };
}

static ALWAYS_INLINE s32 read_cpu(const struct tracepoint_field *field, const struct sample *sample)
{
	u64 value = tracepoint_field__number(field, sample->raw);

	return field->size && value < MAX_CPUS ? (s32)value : -1;
}

static ALWAYS_INLINE void decode_sample(const struct format *format, const struct sample *sample, const u8 *record,
					struct sched_event *out)
{
	const struct tracepoint_field *fields = format->fields;

	out->time = sample->time;
	out->record = record;
	out->note = 0;
	out->cpu = (u16)sample->cpu;
	out->kind = (u8)format->kind;
	out->tid = (s32)tracepoint_field__number(&fields[FIELD_TID], sample->raw);
	out->name = read_name(&fields[FIELD_NAME], sample, record);
	out->other_tid = (s32)tracepoint_field__number(&fields[FIELD_OTHER_TID], sample->raw);
	out->in_interrupt = false;
	out->has_other_sample_tid = sample->tid != out->other_tid && sample->tid >= 0;
	if (format->kind == SCHED_RUNTIME) {
		out->runtime = tracepoint_field__number(&fields[FIELD_VALUE], sample->raw);
		return;
	}
	if (format->kind == SCHED_SWITCH) {
		u64 state = tracepoint_field__number(&fields[FIELD_VALUE], sample->raw) & format->sleep_states;

		out->previous_name = read_name(&fields[FIELD_EXTRA], sample, record);
		out->priority = (s16)tracepoint_field__number(&fields[FIELD_OPTIONAL], sample->raw);
		out->departure = state & format->dead_states ? DEPARTS_DEAD : state ? DEPARTS_ASLEEP : DEPARTS_RUNNABLE;
		out->state = (char)(!state				      ? 'R'
				    : format->letters[__builtin_ctzll(state)] ? format->letters[__builtin_ctzll(state)]
									      : '?');
		return;
	}
	out->target_cpu = read_cpu(&fields[FIELD_VALUE], sample);
	out->source_cpu = read_cpu(&fields[FIELD_OPTIONAL], sample);
	out->in_interrupt = tracepoint_field__number(&fields[FIELD_EXTRA], sample->raw) & IN_INTERRUPT;
}

static u64 annotate(struct stack_annotator *annotator, struct slice *slice, const struct event *event,
		    const struct sched_event *decoded, chain_words *room)
{
	struct resolver resolver = resolver__start(annotator->machine);
	struct sample sample;

	if (!sample__parse(event, decoded->record, &sample))
		return 0;
	/* A task outside the recorder's pid namespace has the ids of the idle task, and one that was reaped has -1. */
	if (sample.tid == IDLE_TID)
		sample.pid = sample.tid = task__make_external_tid(decoded->other_tid);
	resolver__enter(&resolver, sample.pid, sample.tid == -1 ? decoded->other_tid : sample.tid, decoded->time);
	slice__unwind(slice, &resolver, event, &sample);
	sleep_stack__trim(&resolver, &sample, room);
	return annotator->annotate(annotator, slice, &resolver, event, &sample);
}

/* LOST_SAMPLES with no time is a recorder's closing total, not a place in the stream. */
static bool decode_other(const struct slice *slice, const struct keyed *item, struct sched_event *out)
{
	u32 type = record__type(item->pointer);
	struct sample trailer;

	if (type == PERF_RECORD_FORK || type == PERF_RECORD_COMM) {
		*out = (struct sched_event){ .kind = SCHED_THREAD, .record = item->pointer };
		return true;
	}
	if (type != PERF_RECORD_LOST && type != PERF_RECORD_LOST_SAMPLES && type != PERF_RECORD_EXIT)
		return false;
	sample__parse_trailer(event_list__of_record(slice->events, item->pointer), item->pointer, &trailer);
	*out = (struct sched_event){ .time = item->key,
				     .record = item->pointer,
				     .kind = type == PERF_RECORD_EXIT ? SCHED_EXIT : SCHED_GAP,
				     .cpu = (u32)trailer.cpu < MAX_CPUS ? (u16)trailer.cpu : 0 };
	return trailer.time || (type != PERF_RECORD_LOST_SAMPLES && item->key);
}

struct error *sched_decoder__decode(const struct sched_decoder *decoder, struct slice *slice)
{
	struct sched_event *first = (void *)buffer__room(slice->output, slice->count * sizeof(*first)), *next = first;
	AUTO_FREE chain_words room = { 0 };

	for (const struct keyed *item = slice->records; item < slice->records + slice->count; item++) {
		const struct event *event;
		struct sample sample;

		slice__prefetch(slice, item);
		TRY(slice__decode(slice, item->pointer, &event, &sample));
		if (UNLIKELY(!event)) {
			next += decode_other(slice, item, next);
			continue;
		}
		const struct format *format = &decoder->formats[event->index];

		if (!format->kind)
			continue;
		if (UNLIKELY(!sample.raw || sample.raw_size < format->size))
			return sample__damage(event, item->pointer);
		if (UNLIKELY((u32)sample.cpu >= MAX_CPUS))
			return error__new("it has a sample from CPU %u, and the limit is %d", (u32)sample.cpu,
					  MAX_CPUS - 1);
		decode_sample(format, &sample, item->pointer, next);
		if (UNLIKELY(decoder->annotator) && format->kind == SCHED_SWITCH && next->other_tid != IDLE_TID)
			next->note = annotate(decoder->annotator, slice, event, next, &room);
		next++;
	}
	slice->output->count = (size_t)(next - first) * sizeof(*first);
	return NULL;
}
