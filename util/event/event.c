#include "util/event/event.h"

#include "util/event/event-names.h"

#define TRAILER_FIELDS                                                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |               \
	 PERF_SAMPLE_IDENTIFIER)

struct event *event_list__add(struct event_list *events, const struct perf_event_attr *attr, const char *name)
{
	struct event *event = NEW(struct event);

	event->attr = *attr;
	event->name = name ? memory__copy_string(name) : event_names__describe(attr);
	event->index = (u32)events->count;
	event->request.first_twin = event->index;
	event->leader = event->logical = event;
	event->nr_members = 1;
	vector__push(events, event);
	return event;
}

void event_list__add_id(struct event_list *events, struct event *event, u64 id)
{
	vector__push(&event->ids, id);
	table__intern(&events->by_id, &id)->event = event;
}

void event__rename(struct event *event, const char *name)
{
	free(event->name);
	event->name = memory__copy_string(name);
}

bool event_list__any_has(const struct event_list *events, u64 sample_fields)
{
	for_each_item(event, events) {
		if (event__has(*event, sample_fields))
			return true;
	}
	return false;
}

bool event__has_flag(const struct event *event, unsigned int bit)
{
	u64 flags = load_u64((const u8 *)&event->attr.read_format + sizeof(event->attr.read_format));

	return flags >> (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 63 - bit : bit) & 1;
}

void event_list__add_group_name(const struct event_list *events, const struct event *leader, struct buffer *out)
{
	for (u32 i = 0; i < leader->nr_members; i++)
		buffer__format(out, "%c%s", i ? ',' : '{', events->items[leader->index + i]->name);
	buffer__add_char(out, '}');
}

static void free_event(struct event *event)
{
	free(event->name);
	free(event->group_name);
	event_request__free(&event->request);
	vector__free(&event->ids);
	free(event);
}

/* Makes each `index`, and each `first_twin`, follow the order of the items. They were below `old_count`. */
static void renumber_events(struct event_list *events, size_t old_count)
{
	AUTO_FREE u32 *new_indexes = NEW_ARRAY(u32, old_count);

	for (u32 i = 0; i < events->count; i++) {
		new_indexes[events->items[i]->index] = i;
		events->items[i]->index = i;
	}
	for_each_item(event, events)
		(*event)->request.first_twin = new_indexes[(*event)->request.first_twin];
}

void event_list__move(struct event_list *events, struct event *event, u32 new_index)
{
	vector__splice(events, event->index, 1, &event, 0);
	vector__splice(events, new_index, 0, &event, 1);
	renumber_events(events, events->count);
}

void event_list__remove(struct event_list *events, u32 start, u32 count)
{
	for (u32 i = start; i < start + count; i++)
		free_event(events->items[i]);
	vector__splice(events, start, count, events->items, 0);
	renumber_events(events, events->count + count);
}

void event_list__unlink_instances(struct event_list *events)
{
	for_each_item(event, events)
		(*event)->logical = *event;
	for_each_item(logical, &events->logical_events) {
		free((*logical)->name);
		free(*logical);
	}
	vector__free(&events->logical_events);
}

void event_list__free(struct event_list *events)
{
	event_list__unlink_instances(events);
	for_each_item(event, events)
		free_event(*event);
	vector__free(events);
	table__free(&events->by_id);
	free(events->by_low_bits);
}

static u8 place(const struct event *event, u64 field, struct sample_layout *layout)
{
	if (!event__has(event, field))
		return 0;
	layout->end += sizeof(u64);
	return (u8)(layout->end - sizeof(u64));
}

static void compute_layout(struct event *event)
{
	struct sample_layout layout = { .end = RECORD_HEADER_SIZE };
	u8 identifier = place(event, PERF_SAMPLE_IDENTIFIER, &layout);

	layout.ip = place(event, PERF_SAMPLE_IP, &layout);
	layout.tid = place(event, PERF_SAMPLE_TID, &layout);
	layout.time = place(event, PERF_SAMPLE_TIME, &layout);
	layout.addr = place(event, PERF_SAMPLE_ADDR, &layout);
	layout.id = place(event, PERF_SAMPLE_ID, &layout);
	place(event, PERF_SAMPLE_STREAM_ID, &layout);
	layout.cpu = place(event, PERF_SAMPLE_CPU, &layout);
	layout.period = place(event, PERF_SAMPLE_PERIOD, &layout);
	if (identifier)
		layout.id = identifier;
	event->layout = layout;
}

static void index_ids(struct event_list *events)
{
	while (events->low_bits_mask < (size_t)events->by_id.count * 2)
		events->low_bits_mask = events->low_bits_mask * 2 + 1;
	events->by_low_bits = NEW_ARRAY(struct event_id, events->low_bits_mask + 1);
	for_each_item(id, &events->by_id)
		events->by_low_bits[id->key & events->low_bits_mask] = *id;
}

struct error *event_list__prepare(struct event_list *events)
{
	if (!events->count)
		return error__new("it describes no events");
	if (events->count > MAX_EVENTS)
		return error__new("it has %zu events, and the limit is %d", events->count, MAX_EVENTS);
	index_ids(events);
	for_each_item(event, events)
		compute_layout(*event);
	const struct event *first = events->items[0];

	events->id_offset = events->count > 1 ? first->layout.id : 0;
	events->common_time_offset = first->layout.time;
	for_each_item(event, events) {
		if (events->count > 1 && (!first->layout.id || (*event)->layout.id != first->layout.id))
			return error__new("its samples do not say which of its %zu events they belong to",
					  events->count);
		if ((*event)->layout.time != first->layout.time)
			events->common_time_offset = 0;
	}
	return NULL;
}

static size_t size_of_fields(const struct event *event, u64 fields)
{
	return count_bits(event->attr.sample_type & fields) * sizeof(u64);
}

size_t event__trailer_size(const struct event *event)
{
	return event->attr.sample_id_all ? size_of_fields(event, TRAILER_FIELDS) : 0;
}

size_t event__trailer_id_position(const struct event *event)
{
	return event__has(event, PERF_SAMPLE_IDENTIFIER)
		       ? sizeof(u64)
		       : size_of_fields(event, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

const struct event *event_list__of_record(const struct event_list *events, const u8 *record)
{
	const struct event *first = events->items[0];
	size_t from_end = event__trailer_id_position(first);

	if (events->count == 1 || !first->attr.sample_id_all || record__size(record) < RECORD_HEADER_SIZE + from_end)
		return first;
	const struct event *event = event_list__find(events, load_u64(record + record__size(record) - from_end));

	return event ? event : first;
}

void event__add_trailer(const struct event *event, u64 id, u64 time, struct buffer *out)
{
	if (!event->attr.sample_id_all)
		return;
	buffer__fill(out, 0, size_of_fields(event, PERF_SAMPLE_TID));
	if (event__has(event, PERF_SAMPLE_TIME))
		buffer__add_u64(out, time);
	if (event__has(event, PERF_SAMPLE_ID))
		buffer__add_u64(out, id);
	buffer__fill(out, 0, size_of_fields(event, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	if (event__has(event, PERF_SAMPLE_IDENTIFIER))
		buffer__add_u64(out, id);
}
