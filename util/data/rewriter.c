#include "util/data/rewriter.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "util/base/file.h"
#include "util/data/deferred.h"
#include "util/data/unpacker.h"
#include "util/event/counts.h"

/* How much of one part is passed on before the part that lags is chosen anew. */
#define TURN_BYTES ((size_t)64 << 10)

/* The main stream, or another file of a directory. */
struct part {
	struct unpacker unpacker;
	u64 time; /* of its last sample */
	bool has_ended;

	struct source file;
	int directory;
	char name[sizeof("data.4294967295")];
	u64 position;
};

struct counter_value {
	struct counter_key {
		u64 id;
		s64 tid; /* inherited counters are read for each thread */
	} key;
	u64 value;
};

struct rewriter {
	struct source source;
	const struct recording *recording;

	VECTOR(struct part *) parts;
	bool is_directory;
	struct queue out;

	TABLE(struct counter_value) counters;
	struct deferred deferred;
	bool has_counters, has_deferred_chains, has_ended;
	struct error *error; /* for when what came before it has been served */
};

bool rewriter__is_needed(const struct recording *recording)
{
	return recording->swapped || recording->has_feature[FEATURE_COMPRESSED] ||
	       recording->has_feature[FEATURE_DIR_FORMAT] ||
	       event_list__any_has(&recording->events, PERF_SAMPLE_READ) || deferred__is_used(&recording->events);
}

static void subtract_earlier_counts(struct rewriter *rewriter, u8 *record)
{
	const struct event *event = event_list__of_sample(&rewriter->recording->events, record);
	struct sample sample;

	if (!event || !sample__parse(event, record, &sample) || !sample.counters)
		return;
	struct counter_layout layout = counter_layout__of(event, sample.counters);
	u8 *field = record + (sample.counters - record) + layout.first;

	for (u64 i = 0; i < layout.count; i++, field += layout.stride) {
		struct counter_key key = { .id = load_u64(field + layout.id),
					   .tid = event->attr.inherit ? sample.tid : 0 };
		struct counter_value *last = table__intern(&rewriter->counters, &key);
		u64 value = load_u64(field), growth = value >= last->value ? value - last->value : value;

		last->value = value;
		memcpy(field, &growth, sizeof(growth));
	}
}

static void pass_on(struct rewriter *rewriter, u8 *record)
{
	/* The files of a directory were written side by side, so their rounds say nothing of each other. */
	if (rewriter->is_directory && record__type(record) == RECORD_FINISHED_ROUND)
		return;
	if (rewriter->has_counters && record__type(record) == PERF_RECORD_SAMPLE)
		subtract_earlier_counts(rewriter, record);
	if (rewriter->has_deferred_chains)
		deferred__pass(&rewriter->deferred, &rewriter->recording->events, record, &rewriter->out.bytes);
	else
		buffer__add(&rewriter->out.bytes, record, record__size(record));
}

/* A directory has a file for each CPU, which may be more than can be open at once. */
static struct error *read_part(struct source *source, u8 *bytes, size_t capacity, size_t *size)
{
	struct part *part = CONTAINER_OF(source, struct part, file);
	AUTO_CLOSE int fd = file__open_regular_at(part->directory, part->name);

	if (fd < 0)
		return error__new("its %s is not a file that can be read", part->name);

	int code = file__read_at(fd, bytes, capacity, part->position, size);

	part->position += *size;
	source->state = *size < capacity ? SOURCE_ENDED : SOURCE_FLOWING;
	return code ? error__system(code, "cannot read its file %s", part->name) : NULL;
}

static bool add_part(struct rewriter *rewriter, int directory, struct source *input)
{
	AUTO_FREE struct part *part = NEW(struct part);

	*part = (struct part){ .unpacker = { .input = input ? input : &part->file, .recording = rewriter->recording },
			       .file.read = read_part,
			       .directory = directory };
	snprintf(part->name, sizeof(part->name), "data.%u", (u32)rewriter->parts.count - 1);
	if (!input && faccessat(directory, part->name, F_OK, 0) && errno == ENOENT)
		return false;
	vector__push(&rewriter->parts, TAKE(part));
	return true;
}

/* The parts advance together in time, so that few records must be held to put them in order. */
static struct error *take_turn(struct rewriter *rewriter)
{
	size_t goal = rewriter->out.bytes.count + TURN_BYTES,
	       time_offset = rewriter->recording->events.common_time_offset;
	struct part *part = NULL;

	for_each_item(other, &rewriter->parts)
		part = !(*other)->has_ended && (!part || (*other)->time < part->time) ? *other : part;
	rewriter->has_ended = !part;
	for (u8 *record; part && rewriter->out.bytes.count < goal; pass_on(rewriter, record)) {
		TRY(unpacker__next(&part->unpacker, &record));
		if (!record) {
			part->has_ended = true;
			unpacker__free(&part->unpacker);
			break;
		}
		if (record__type(record) == PERF_RECORD_SAMPLE && time_offset &&
		    record__size(record) >= time_offset + sizeof(u64))
			part->time = load_u64(record + time_offset);
	}
	return NULL;
}

static struct error *read_plain(struct source *source, u8 *bytes, size_t capacity, size_t *size)
{
	struct rewriter *rewriter = CONTAINER_OF(source, struct rewriter, source);
	struct queue *out = &rewriter->out;

	if (queue__left(out) < capacity)
		queue__drop_used(out);
	while (queue__left(out) < capacity && !rewriter->has_ended) {
		rewriter->error = take_turn(rewriter);
		rewriter->has_ended |= rewriter->error != NULL;
		if (rewriter->has_ended)
			deferred__finish(&rewriter->deferred, &out->bytes);
	}
	*size = MIN(capacity, queue__left(out));
	memcpy(bytes, out->bytes.items + out->at, *size);
	out->at += *size;
	source->state = *size ? SOURCE_FLOWING : SOURCE_ENDED;
	return *size ? NULL : TAKE(rewriter->error);
}

struct rewriter *rewriter__new(struct source *input, const struct recording *recording, int directory)
{
	struct rewriter *rewriter = NEW(struct rewriter);

	*rewriter = (struct rewriter){ .source.read = read_plain,
				       .recording = recording,
				       .is_directory = directory >= 0,
				       .has_counters = event_list__any_has(&recording->events, PERF_SAMPLE_READ),
				       .has_deferred_chains = deferred__is_used(&recording->events) };
	add_part(rewriter, directory, input);
	while (rewriter->is_directory && add_part(rewriter, directory, NULL))
		continue;
	return rewriter;
}

struct source *rewriter__source(struct rewriter *rewriter)
{
	return &rewriter->source;
}

void rewriter__free(struct rewriter *rewriter)
{
	if (!rewriter)
		return;
	for_each_item(part, &rewriter->parts) {
		unpacker__free(&(*part)->unpacker);
		free(*part);
	}
	vector__free(&rewriter->parts);
	buffer__free(&rewriter->out.bytes);
	table__free(&rewriter->counters);
	deferred__free(&rewriter->deferred);
	error__free(rewriter->error);
	free(rewriter);
}
