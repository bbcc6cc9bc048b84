#include "util/data/recording.h"

#include "util/base/text.h"
#include "util/data/byte-swap.h"

#define MISC_BUILD_ID_SIZE (1 << 15)
#define BUILD_ID_FIELD_SIZE 24
#define EVENT_UPDATE_NAME 2
#define ANONYMOUS_GROUP "{anon_group}"
#define HOST_PID (-1)

void recording__free(struct recording *recording)
{
	buffer__free(&recording->names);
	event_list__free(&recording->events);
	tracepoint_set__free(recording->tracepoints);
	for_each_item(entry, &recording->build_ids)
		free(entry->path);
	vector__free(&recording->build_ids);
	for (size_t i = 0; i < NR_FEATURES; i++)
		buffer__free(&recording->features[i]);
}

struct buffer *recording__add_feature(struct recording *recording, enum feature feature)
{
	recording->has_feature[feature] = true;
	recording->features[feature].count = 0;
	return &recording->features[feature];
}

struct cursor recording__feature(const struct recording *recording, enum feature feature)
{
	struct cursor cursor = cursor__over(recording->features[feature].items, recording->features[feature].count);

	cursor.swapped = recording->swapped;
	return cursor;
}

const char *recording__string(const struct recording *recording, enum feature feature)
{
	struct cursor cursor = recording__feature(recording, feature);

	return data__read_string(&cursor);
}

void recording__read_attr(struct cursor *cursor, u64 size, struct perf_event_attr *attr)
{
	const u8 *bytes = cursor__bytes(cursor, size);

	memset(attr, 0, sizeof(*attr));
	if (bytes)
		memcpy(attr, bytes, (size_t)MIN(size, sizeof(*attr)));
	if (cursor->swapped)
		byte_swap__attr(attr);
}

static void name_events(struct recording *recording)
{
	struct cursor cursor = recording__feature(recording, FEATURE_EVENT_DESC);
	u32 count = cursor__u32(&cursor), attr_size = cursor__u32(&cursor);

	for (u32 i = 0; i < count && !cursor.overrun; i++) {
		cursor__bytes(&cursor, attr_size);
		u32 nr_ids = cursor__u32(&cursor);
		const char *name = data__read_string(&cursor);
		struct cursor ids = cursor__part(&cursor, (u64)nr_ids * sizeof(u64));
		struct event *event = nr_ids ? event_list__find(&recording->events, cursor__u64(&ids)) : NULL;

		if (!event && count == recording->events.count)
			event = recording->events.items[i];
		if (event && *name)
			event__rename(event, name);
	}
}

static void form_groups(struct recording *recording)
{
	struct cursor cursor = recording__feature(recording, FEATURE_GROUP_DESC);
	struct event **events = recording->events.items;
	u64 first_free = 0;

	for (u32 left = cursor__u32(&cursor); left; left--) {
		const char *name = data__read_string(&cursor);
		u64 leader = cursor__u32(&cursor), nr_members = cursor__u32(&cursor);

		if (!nr_members || leader < first_free || leader + nr_members > recording->events.count)
			return;
		first_free = leader + nr_members;
		events[leader]->nr_members = (u32)nr_members;
		events[leader]->group_name = memory__copy_string(text__equal(name, ANONYMOUS_GROUP) ? "" : name);
		for (u64 member = leader; member < first_free; member++)
			events[member]->leader = events[leader];
	}
}

static struct error *link_tracepoints(struct recording *recording)
{
	const struct buffer *data = &recording->features[FEATURE_TRACING_DATA];

	if (!data->count)
		return NULL;
	TRY(tracepoint_set__parse(recording->name, data->items, data->count, &recording->tracepoints));
	for_each_item(item, &recording->events) {
		struct event *event = *item;

		if (event->attr.type == PERF_TYPE_TRACEPOINT)
			event->tracepoint = tracepoint_set__find(recording->tracepoints, event->attr.config);
		if (!event->tracepoint)
			continue;
		AUTO_FREE char *name = memory__format("%s:%s", tracepoint__system(event->tracepoint),
						      tracepoint__name(event->tracepoint));

		event__rename(event, name);
	}
	return NULL;
}

static void add_build_id(struct recording *recording, u16 misc, struct cursor *body)
{
	s32 pid = (s32)cursor__u32(body);
	const u8 *field = cursor__bytes(body, BUILD_ID_FIELD_SIZE);

	if (!field)
		return;
	struct named_build_id entry = {
		.id = build_id__from(field, misc & MISC_BUILD_ID_SIZE ? field[BUILD_ID_MAX_SIZE] : BUILD_ID_MAX_SIZE),
		.cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK,
		.pid = pid,
		.path = memory__copy_string(cursor__string(body)),
	};

	vector__push(&recording->build_ids, entry);
}

static void read_build_ids(struct recording *recording)
{
	struct cursor cursor = recording__feature(recording, FEATURE_BUILD_ID);

	while (cursor__left(&cursor)) {
		cursor__u32(&cursor);
		u16 misc = cursor__u16(&cursor);
		struct cursor body = cursor__part(&cursor, (u64)cursor__u16(&cursor) - RECORD_HEADER_SIZE);

		add_build_id(recording, misc, &body);
	}
}

struct error *recording__interpret(struct recording *recording)
{
	TRY(event_list__prepare(&recording->events));
	TRY(link_tracepoints(recording));
	name_events(recording);
	form_groups(recording);
	read_build_ids(recording);
	return NULL;
}

void recording__update(struct recording *recording, const u8 *record)
{
	struct cursor body = record__body(record);

	if (record__type(record) == RECORD_BUILD_ID) {
		add_build_id(recording, record__misc(record), &body);
	} else if (cursor__u64(&body) == EVENT_UPDATE_NAME) {
		struct event *event = event_list__find(&recording->events, cursor__u64(&body));
		const char *name = cursor__string(&body);

		if (event && *name)
			event__rename(event, name);
	}
}

void recording__describe_events(struct recording *recording, size_t max_ids_each)
{
	struct buffer *out = recording__add_feature(recording, FEATURE_EVENT_DESC);

	buffer__add_u32(out, (u32)recording->events.count);
	buffer__add_u32(out, sizeof(struct perf_event_attr));
	for_each_item(event, &recording->events) {
		size_t nr_ids = MIN((*event)->ids.count, max_ids_each);

		buffer__add(out, &(*event)->attr, sizeof((*event)->attr));
		buffer__add_u32(out, (u32)nr_ids);
		data__add_string(out, (*event)->name);
		buffer__add(out, (*event)->ids.items, nr_ids * sizeof(u64));
	}
}

void recording__describe_groups(struct recording *recording)
{
	u32 count = 0;

	for_each_item(event, &recording->events)
		count += (*event)->nr_members > 1;
	if (!count)
		return;

	struct buffer *out = recording__add_feature(recording, FEATURE_GROUP_DESC);

	buffer__add_u32(out, count);
	for_each_item(event, &recording->events) {
		if ((*event)->nr_members == 1)
			continue;
		data__add_string(out, *(*event)->group_name ? (*event)->group_name : ANONYMOUS_GROUP);
		buffer__add_u32(out, (*event)->index);
		buffer__add_u32(out, (*event)->nr_members);
	}
}

void recording__describe_kernel(struct recording *recording, const struct build_id *id)
{
	struct buffer *out = recording__add_feature(recording, FEATURE_BUILD_ID);
	size_t start = record__begin(out, RECORD_BUILD_ID, PERF_RECORD_MISC_KERNEL | MISC_BUILD_ID_SIZE);

	buffer__add_u32(out, (u32)HOST_PID);
	buffer__add(out, id->bytes, BUILD_ID_MAX_SIZE);
	buffer__add(out, &id->size, 1);
	buffer__fill(out, 0, BUILD_ID_FIELD_SIZE - BUILD_ID_MAX_SIZE - 1);
	buffer__add_padded(out, KERNEL_NAME, DATA_NAME_ALIGNMENT);
	buffer__fill(out, 0, ROUND_UP(out->count, sizeof(u64)) - out->count);
	record__end(out, start);
}
