#include <libdeflate.h>

#include "ui/export/formats.h"
#include "ui/export/protobuf.h"
#include "ui/output.h"
#include "util/base/text.h"

/* The field numbers of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER
};
enum {
	ITEM_ID = 1
};
enum {
	MAPPING_START = 2,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_FILE,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES
};
enum {
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_NAME = 2,
	FUNCTION_SYSTEM_NAME,
	FUNCTION_FILE
};

/* Processes map an object at different addresses, so each is given a place of its own, of this many bits. */
#define MAPPING_SHIFT 40
#define GZIP_LEVEL 2
#define PLACES_A_TASK 128

struct sample_values {
	u64 samples, period;
};

/* Each kind of item is interned by its encoding less its id, so that recordings merge. */
struct pprof {
	struct interner strings, mappings, functions, locations, samples;
	VECTOR(struct sample_values) values; /* by sample */
	char *event;
	const char *unit;
	u64 start, end;
	struct buffer item, part;
};

/* Many locations share a function, whose strings are the same pointers. */
struct known_function {
	struct function_key {
		const char *name, *system_name, *file;
	} key;
	u32 id;
};

struct reading {
	struct pprof *pprof;
	struct stacks *stacks;
	bool has_inlines;
	VECTOR(const struct place *) places; /* those in use, in order of content */
	struct source_position *positions;   /* by place */
	u32 *locations;			     /* the same; 1 for one in use until it has its id */
	VECTOR(u32) mappings;		     /* by object; 0 until known */
	TABLE(struct known_function) functions;
};

static void pprof__free(struct pprof *pprof)
{
	interner__free(&pprof->strings);
	interner__free(&pprof->mappings);
	interner__free(&pprof->functions);
	interner__free(&pprof->locations);
	interner__free(&pprof->samples);
	vector__free(&pprof->values);
	free(pprof->event);
	buffer__free(&pprof->item);
	buffer__free(&pprof->part);
}

/* A string of the profile must be UTF-8. */
static void add_string(struct pprof *pprof, struct buffer *out, u32 field, const char *text)
{
	AUTO_BUFFER(printable);

	if (!text)
		return;
	text__add_name(&printable, text);
	protobuf__add_number(out, field, interner__add_string(&pprof->strings, buffer__text(&printable)));
}

/* Ids count from 1. Empties `item`. */
static u32 intern_item(struct interner *items, struct buffer *item)
{
	u32 id = interner__add(items, buffer__text(item), item->count) + 1;

	item->count = 0;
	return id;
}

static u32 intern_mapping(struct reading *reading, const struct object *object)
{
	struct pprof *pprof = reading->pprof;
	u32 *known = vector__at(&reading->mappings, object->id);
	AUTO_BUFFER(id);

	if (*known)
		return *known;
	build_id__add_text(&object->is.file.build_id, &id);
	add_string(pprof, &pprof->item, MAPPING_FILE, object->is.path);
	add_string(pprof, &pprof->item, MAPPING_BUILD_ID, buffer__text(&id));
	/* What can be named has been, so pprof need not try again. */
	for (u32 field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		protobuf__add_number(&pprof->item, field, true);
	return *known = intern_item(&pprof->mappings, &pprof->item);
}

static void add_line(struct reading *reading, const char *name, const char *system_name, struct source_line line)
{
	struct pprof *pprof = reading->pprof;
	struct known_function *function =
		table__intern(&reading->functions, (&(struct function_key){ name, system_name, line.file }));

	if (!function->id) {
		add_string(pprof, &pprof->part, FUNCTION_NAME, name);
		add_string(pprof, &pprof->part, FUNCTION_SYSTEM_NAME, system_name);
		add_string(pprof, &pprof->part, FUNCTION_FILE, line.file);
		function->id = intern_item(&pprof->functions, &pprof->part);
	}
	protobuf__add_number(&pprof->part, LINE_FUNCTION, function->id);
	protobuf__add_number(&pprof->part, LINE_NUMBER, line.number);
	protobuf__move(&pprof->item, LOCATION_LINE, &pprof->part);
}

static u32 intern_location(struct reading *reading, const struct place *place, struct source_position position)
{
	struct pprof *pprof = reading->pprof;
	const struct object *object = reading->stacks->analysis.machine->objects.items[where__object(place->key.where)];
	u64 mapping = intern_mapping(reading, object),
	    offset = place->key.address - (object->is.kind == OBJECT_KERNEL ? object->is.anchor : 0);

	offset -= !!(place->key.where & WHERE_IS_RETURN);
	protobuf__add_number(&pprof->item, LOCATION_MAPPING, mapping);
	protobuf__add_number(&pprof->item, LOCATION_ADDRESS,
			     mapping << MAPPING_SHIFT | (offset & ((UINT64_C(1) << MAPPING_SHIFT) - 1)));
	for (; position.inlined && place->symbol; position = source_position__outer(position)) {
		if (reading->has_inlines)
			add_line(reading, position.inlined->name, NULL, position.line);
	}
	if (place->symbol)
		add_line(reading, place->name, place->symbol->raw_name, position.line);
	return intern_item(&pprof->locations, &pprof->item);
}

static bool is_taken(struct stacks *stacks, const struct tally *tally)
{
	const struct profile *profile = &stacks->aggregation.profile;

	return profile->contexts.items[tally->key.context].key.event == stacks->event->index &&
	       hists__selects_tally(&stacks->aggregation.hists, profile, tally);
}

/* These places have neither lines nor inlined functions, so their object and address tell them apart. */
static void list_places(struct reading *reading, const place_table *places)
{
	AUTO_FREE keyed_vector order = { 0 };
	AUTO_FREE keyed_vector scratch = { 0 };

	for_each_item(place, places) {
		if (reading->locations[table__index(places, place)])
			vector__push(&order, (struct keyed){ .key = place->key.address, .pointer = place });
	}
	keyed__sort(&order, &scratch);
	for_each_item(item, &order)
		item->key = ((const struct place *)item->pointer)->key.where;
	keyed__sort(&order, &scratch);
	for_each_item(item, &order)
		vector__push(&reading->places, item->pointer);
}

static void look_up(void *context, size_t task, u32 worker)
{
	const struct reading *reading = context;

	for (size_t i = task * PLACES_A_TASK; i < MIN((task + 1) * PLACES_A_TASK, reading->places.count); i++) {
		const struct place *place = reading->places.items[i];

		if (place->symbol)
			reading->positions[i] = object_store__find_source(
				&reading->stacks->analysis.machine->objects, where__object(place->key.where),
				place->key.address, place->key.where & WHERE_IS_RETURN);
	}
}

static void add_locations(struct reading *reading)
{
	const struct profile *profile = &reading->stacks->aggregation.profile;
	AUTO_FREE bool *is_frame_used = NEW_ARRAY(bool, (size_t)profile->frames.count + 1);

	for_each_item(tally, &profile->tallies) {
		if (!is_taken(reading->stacks, tally))
			continue;
		reading->locations[tally->key.place] |= tally__ends_at_place(tally);
		for (u32 number = tally->key.frame; number != NO_FRAME && !is_frame_used[number];
		     number = profile__frame(profile, number)->key.caller) {
			is_frame_used[number] = true;
			reading->locations[profile__frame(profile, number)->key.place] = 1;
		}
	}
	list_places(reading, &profile->places);
	/* pprof takes the first mapping for the program's. */
	for_each_item(place, &reading->places) {
		const struct object *object =
			reading->stacks->analysis.machine->objects.items[where__object((*place)->key.where)];

		if (object->is.kind == OBJECT_FILE && !strstr(object->is.name, ".so"))
			intern_mapping(reading, object);
	}
	pool__run(reading->stacks->analysis.pool, ROUND_UP(reading->places.count, PLACES_A_TASK) / PLACES_A_TASK,
		  look_up, reading);
	for (size_t i = 0; i < reading->places.count; i++)
		reading->locations[table__index(&profile->places, reading->places.items[i])] =
			intern_location(reading, reading->places.items[i], reading->positions[i]);
}

static void add_label(struct pprof *pprof, const char *key, const char *text, s32 number, struct buffer *out)
{
	add_string(pprof, &pprof->part, LABEL_KEY, key);
	add_string(pprof, &pprof->part, LABEL_TEXT, text);
	protobuf__add_number(&pprof->part, LABEL_NUMBER, (u64)(s64)number);
	protobuf__move(out, SAMPLE_LABEL, &pprof->part);
}

static void add_samples(const struct reading *reading)
{
	struct pprof *pprof = reading->pprof;
	const struct machine *machine = reading->stacks->analysis.machine;
	const struct profile *profile = &reading->stacks->aggregation.profile;
	AUTO_FREE struct buffer *labels = NEW_ARRAY(struct buffer, profile->contexts.count);
	AUTO_FREE keyed_vector contexts = { 0 };
	AUTO_FREE keyed_vector scratch = { 0 };

	/* Strings get their ids in an order that does not depend on the workers. */
	for_each_item(context, &profile->contexts)
		vector__push(&contexts, (struct keyed){ .key = (u64)context->key.comm << 32 | (u32)context->key.tid,
							.pointer = context });
	keyed__sort(&contexts, &scratch);
	for_each_item(item, &contexts) {
		const struct context *context = item->pointer;
		AUTO_BUFFER(comm);

		machine__add_thread_name(machine, context->key.comm, context->key.tid, &comm);
		add_label(pprof, "comm", buffer__text(&comm), 0, &labels[table__index(&profile->contexts, context)]);
		add_label(pprof, "pid", NULL, context->key.pid, &labels[table__index(&profile->contexts, context)]);
		add_label(pprof, "tid", NULL, context->key.tid, &labels[table__index(&profile->contexts, context)]);
	}
	for_each_item(tally, &profile->tallies) {
		if (!is_taken(reading->stacks, tally))
			continue;
		if (tally__ends_at_place(tally))
			protobuf__add_varint(&pprof->part, reading->locations[tally->key.place]);
		for (const struct frame *frame = profile__frame(profile, tally->key.frame); frame;
		     frame = profile__frame(profile, frame->key.caller))
			protobuf__add_varint(&pprof->part, reading->locations[frame->key.place]);
		protobuf__move(&pprof->item, SAMPLE_LOCATIONS, &pprof->part);
		buffer__add(&pprof->item, labels[tally->key.context].items, labels[tally->key.context].count);

		struct sample_values *values =
			vector__at(&pprof->values, intern_item(&pprof->samples, &pprof->item) - 1);

		values->samples += tally->samples;
		values->period += tally->period;
	}
	for (u32 i = 0; i < profile->contexts.count; i++)
		buffer__free(&labels[i]);
}

static struct error *add_recording(struct pprof *pprof, struct stacks *stacks, const struct stacks_options *options)
{
	const struct recording *recording = stacks->analysis.recording;
	u32 nr_places = stacks->aggregation.profile.places.count;
	AUTO_FREE struct source_position *positions = NEW_ARRAY(struct source_position, nr_places);
	AUTO_FREE u32 *locations = NEW_ARRAY(u32, nr_places);
	struct reading reading = { .pprof = pprof,
				   .stacks = stacks,
				   .has_inlines = options->hist.source.inlines != CHOICE_NO,
				   .positions = positions,
				   .locations = locations };
	AUTO_FREE char *event = memory__string(
		stacks->event->name, stacks->event->tracepoint ? SIZE_MAX : strcspn(stacks->event->name, ":"));
	struct cursor times = recording__feature(recording, FEATURE_SAMPLE_TIME);
	u64 first = cursor__u64(&times), length = cursor__u64(&times) - first,
	    end = (u64)stacks->analysis.reader->modified * NSEC_PER_SEC;

	if (pprof->event && !text__equal(pprof->event, event))
		return error__new("%s has samples of %s, which cannot be added to those of %s", recording->name, event,
				  pprof->event);
	if (!pprof->event)
		pprof->event = TAKE(event);
	pprof->unit = stacks__unit(stacks);
	pprof->start = MIN(pprof->start, end - MIN(length, end));
	pprof->end = MAX(pprof->end, end);
	add_locations(&reading);
	add_samples(&reading);
	vector__free(&reading.places);
	vector__free(&reading.mappings);
	table__free(&reading.functions);
	return NULL;
}

static void add_type(struct pprof *pprof, u32 field, const char *name, const char *unit, struct buffer *out)
{
	add_string(pprof, &pprof->item, TYPE_NAME, name);
	add_string(pprof, &pprof->item, TYPE_UNIT, unit);
	protobuf__move(out, field, &pprof->item);
}

static void add_items(struct pprof *pprof, u32 field, const struct interner *items, struct buffer *out)
{
	for_each_item(item, &items->table) {
		u64 id = table__index(&items->table, item) + UINT64_C(1);

		protobuf__add_number(&pprof->item, ITEM_ID, id);
		protobuf__add_number(&pprof->item, MAPPING_START, field == PROFILE_MAPPING ? id << MAPPING_SHIFT : 0);
		protobuf__add_number(&pprof->item, MAPPING_LIMIT,
				     field == PROFILE_MAPPING ? (id + 1) << MAPPING_SHIFT : 0);
		buffer__add(&pprof->item, item->bytes, item->size);
		protobuf__move(out, field, &pprof->item);
	}
}

/* In an order that follows from their contents, and that puts those with the same innermost frames together. */
static void list_samples(const struct pprof *pprof, keyed_vector *samples)
{
	AUTO_FREE keyed_vector scratch = { 0 };

	for_each_item(sample, &pprof->samples.table)
		vector__push(samples, (struct keyed){ .key = sample->key, .pointer = sample });
	keyed__sort(samples, &scratch);
	for_each_item(item, samples)
		item->key = be64toh(load_u64(((const struct interned *)item->pointer)->bytes));
	keyed__sort(samples, &scratch);
}

static void encode(struct pprof *pprof, struct buffer *out)
{
	bool is_cpu_time = text__equal(pprof->event, "cpu-clock") || text__equal(pprof->event, "task-clock");
	AUTO_FREE keyed_vector samples = { 0 };
	struct sample_values sum = { 0 };

	add_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count", out);
	add_type(pprof, PROFILE_SAMPLE_TYPE, is_cpu_time ? "cpu" : pprof->event, pprof->unit, out);
	add_type(pprof, PROFILE_PERIOD_TYPE, is_cpu_time ? "cpu" : pprof->event, pprof->unit, out);
	list_samples(pprof, &samples);
	for_each_item(item, &samples) {
		const struct interned *sample = item->pointer;
		const struct sample_values *values = &pprof->values.items[table__index(&pprof->samples.table, sample)];

		buffer__add(&pprof->item, sample->bytes, sample->size);
		protobuf__add_varint(&pprof->part, values->samples);
		protobuf__add_varint(&pprof->part, values->period);
		protobuf__move(&pprof->item, SAMPLE_VALUES, &pprof->part);
		protobuf__move(out, PROFILE_SAMPLE, &pprof->item);
		sum.samples += values->samples;
		sum.period += values->period;
	}
	add_items(pprof, PROFILE_MAPPING, &pprof->mappings, out);
	add_items(pprof, PROFILE_LOCATION, &pprof->locations, out);
	add_items(pprof, PROFILE_FUNCTION, &pprof->functions, out);
	for_each_item(string, &pprof->strings.table)
		protobuf__add_bytes(out, PROFILE_STRING, string->bytes, string->size);
	protobuf__add_number(out, PROFILE_TIME, pprof->start);
	protobuf__add_number(out, PROFILE_DURATION, pprof->end - pprof->start);
	protobuf__add_number(out, PROFILE_PERIOD, sum.period / MAX(sum.samples, 1));
}

static struct error *write_gzipped(const struct buffer *bytes)
{
	struct libdeflate_compressor *compressor = memory__checked(libdeflate_alloc_compressor(GZIP_LEVEL));
	size_t room = libdeflate_gzip_compress_bound(compressor, bytes->count);
	AUTO_BUFFER(packed);

	buffer__room(&packed, room);
	packed.count = libdeflate_gzip_compress(compressor, bytes->items, bytes->count, packed.items, room);
	libdeflate_free_compressor(compressor);
	return output__flush(&packed);
}

struct error *pprof__write(const struct stacks_options *options, const path_list *paths)
{
	CLEANUP(pprof__free) struct pprof pprof = { .start = UINT64_MAX };
	struct error *damage = NULL;
	AUTO_BUFFER(out);

	if (output__is_terminal())
		return error__usage("pprof is a binary format: name a file with -o, or send it into a pipe");
	interner__add_string(&pprof.strings, "");
	for_each_item(path, paths) {
		AUTO_STACKS(stacks);
		struct error *error = stacks__collect(&stacks, options, *path,
						      NEEDS_ADDRESS | NEEDS_PID | NEEDS_TID | NEEDS_SOURCE_LATER);

		error = error ? error : add_recording(&pprof, &stacks, options);
		if (error)
			return error__first(error, damage);
		damage = error__first(damage, stacks__conclude(&stacks));
	}
	encode(&pprof, &out);
	return error__first(write_gzipped(&out), damage);
}
