/* The events of a recording, and how a record is traced back to its event. */
#pragma once

#include "util/base/error.h"
#include "util/base/table.h"
#include "util/event/event-request.h"
#include "util/event/record.h"

#define MAX_EVENTS UINT16_MAX

/* Where a sample's leading fields are, from the start of the record. 0 marks an absent field. */
struct sample_layout {
	u8 ip, tid, time, addr, id, cpu, period;
	u8 end;
};

struct event {
	struct perf_event_attr attr;
	char *name;
	u32 index;
	VECTOR(u64) ids; /* one for each descriptor that was opened */
	struct sample_layout layout;
	const struct tracepoint *tracepoint; /* NULL unless the recording describes it */

	struct event_request request;
	/* While capturing: the event whose sample this one replaces, when both see a hit. */
	const struct event *replaced;

	/* What views attribute its samples to: itself, unless event_list__link_instances() found other instances. */
	struct event *logical;

	struct event *leader; /* itself, outside a group */
	u32 nr_members;	      /* in a leader, counting itself; the members follow it in the list */
	char *group_name;     /* in the leader of a recorded group; may be empty */
};

struct event_id {
	u64 key;
	struct event *event;
};

/* A zeroed list is empty. */
struct event_list {
	struct event **items;
	size_t count, capacity;
	TABLE(struct event_id) by_id;
	struct event_id *by_low_bits; /* the kernel numbers ids in sequence, so this nearly always has the answer */
	size_t low_bits_mask;
	VECTOR(struct event *) logical_events; /* shallow copies of first instances; each owns only its name */
	u8 id_offset;			       /* in a sample; 0 if there is one event */
	u8 common_time_offset;		       /* 0 unless all events' samples have their time in one place */
};

/* A NULL name is made from the attributes. */
struct event *event_list__add(struct event_list *events, const struct perf_event_attr *attr, const char *name);
void event_list__add_id(struct event_list *events, struct event *event, u64 id);
/* These two renumber the events, so ids and logical events must not exist yet. The caller keeps groups contiguous. */
void event_list__move(struct event_list *events, struct event *event, u32 new_index);
void event_list__remove(struct event_list *events, u32 start, u32 count);
/* Makes each event its own logical event again. */
void event_list__unlink_instances(struct event_list *events);
void event_list__free(struct event_list *events);

/* Call once the attributes are final, before any id or record is looked up. */
MUST_CHECK struct error *event_list__prepare(struct event_list *events);

void event__rename(struct event *event, const char *name);

/* Returns whether `event` is the first or only instance of its logical event. */
static inline bool event__is_first_instance(const struct event *event)
{
	return event->logical->index == event->index;
}

static inline bool event__is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

static inline bool event_attr__is_hardware(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->type != PERF_TYPE_BREAKPOINT;
}

static inline bool event__is_clock(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
}

static inline bool event__has(const struct event *event, u64 sample_fields)
{
	return (event->attr.sample_type & sample_fields) != 0;
}

bool event_list__any_has(const struct event_list *events, u64 sample_fields);

/* One of the attributes' bit-fields by its number, which also reaches those that are newer than our headers. */
bool event__has_flag(const struct event *event, unsigned int bit);

/* Adds "{A,B}". */
void event_list__add_group_name(const struct event_list *events, const struct event *leader, struct buffer *out);

/* Records that a tool made up carry the id 0, and belong to the first event. NULL for an unknown id. */
static ALWAYS_INLINE struct event *event_list__find(const struct event_list *events, u64 id)
{
	const struct event_id *found = &events->by_low_bits[id & events->low_bits_mask];

	if (UNLIKELY(found->key != id || !found->event))
		found = table__find(&events->by_id, &id);
	return found ? found->event : id ? NULL : events->items[0];
}

static ALWAYS_INLINE const struct event *event_list__of_sample(const struct event_list *events, const u8 *record)
{
	if (!events->id_offset)
		return events->items[0];
	if (UNLIKELY(record__size(record) < events->id_offset + sizeof(u64)))
		return NULL;
	return event_list__find(events, load_u64(record + events->id_offset));
}

/* For any other record from the kernel. */
const struct event *event_list__of_record(const struct event_list *events, const u8 *record);

/* The size of the fields that end each of this event's records other than samples. */
size_t event__trailer_size(const struct event *event);
/* How far from the end of such a record its id begins. */
size_t event__trailer_id_position(const struct event *event);
/* Adds those fields, to a record that a tool makes up. */
void event__add_trailer(const struct event *event, u64 id, u64 time, struct buffer *out);
