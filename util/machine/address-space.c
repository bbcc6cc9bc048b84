#include "util/machine/address-space.h"

static const struct mapping *live_at(const struct address_space *space, size_t index)
{
	return &space->live[index < space->nr_before_gap ? index : index + space->gap];
}

static void move_gap(struct address_space *space, size_t to)
{
	size_t from = space->nr_before_gap;

	if (to < from)
		memmove(space->live + to + space->gap, space->live + to, (from - to) * sizeof(*space->live));
	else if (to > from)
		memmove(space->live + from, space->live + from + space->gap, (to - from) * sizeof(*space->live));
	space->nr_before_gap = to;
}

static void insert_live(struct address_space *space, size_t index, const struct mapping *mapping)
{
	if (!space->gap) {
		space->nr_before_gap = space->nr_live;
		space->gap = space->nr_live / 2 + 8;
		space->live = memory__resize(space->live, space->nr_live + space->gap, sizeof(*space->live));
	}
	move_gap(space, index);
	space->live[space->nr_before_gap++] = *mapping;
	space->gap--;
	space->nr_live++;
	++*space->census;
}

static void remove_live(struct address_space *space, size_t index, size_t count)
{
	move_gap(space, index);
	space->gap += count;
	space->nr_live -= count;
	*space->census -= count;
}

struct address_space *address_space__new(const struct address_space *parent, size_t *census)
{
	struct address_space *space = NEW(struct address_space);

	space->nr_users = 1;
	if (parent && parent->nr_live) {
		space->nr_live = space->nr_before_gap = parent->nr_live;
		space->live = memory__resize(NULL, space->nr_live, sizeof(*space->live));
		for (size_t i = 0; i < space->nr_live; i++)
			space->live[i] = *live_at(parent, i);
	}
	space->census = census;
	*census += space->nr_live;
	return space;
}

struct address_space *address_space__share(struct address_space *space)
{
	if (space)
		space->nr_users++;
	return space;
}

void address_space__release(struct address_space *space)
{
	if (!space || --space->nr_users)
		return;
	*space->census -= space->nr_live;
	free(space->live);
	vector__free(&space->replaced);
	free(space);
}

static size_t first_ending_after(const struct address_space *space, u64 address)
{
	return PARTITION_POINT(space->nr_live, at, live_at(space, at)->end <= address);
}

static size_t first_dying_after(const struct address_space *space, u64 time)
{
	return PARTITION_POINT(space->replaced.count, at, space->replaced.items[at].died <= time);
}

static void forget_replaced(struct address_space *space, u64 horizon)
{
	size_t nr_forgotten = first_dying_after(space, horizon);

	if (nr_forgotten)
		vector__drop_front(&space->replaced, nr_forgotten);
}

void address_space__unmap(struct address_space *space, u64 start, u64 end, u64 time, u64 horizon)
{
	size_t first = first_ending_after(space, start), last = first, nr_remains = 0;
	struct mapping remains[2];

	forget_replaced(space, horizon);
	for (; last < space->nr_live && live_at(space, last)->start < end; last++) {
		struct mapping old = *live_at(space, last);

		if (old.start < start) {
			remains[nr_remains] = old;
			remains[nr_remains++].end = start;
			old.start = start;
		}
		if (old.end > end) {
			remains[nr_remains] = old;
			remains[nr_remains++].start = end;
			old.end = end;
		}
		old.died = time;
		if (old.born < old.died)
			vector__push(&space->replaced, old);
	}
	remove_live(space, first, last - first);
	for (size_t i = 0; i < nr_remains; i++)
		insert_live(space, first + i, &remains[i]);
}

void address_space__map(struct address_space *space, const struct mapping *mapping, u64 horizon)
{
	if (mapping->start >= mapping->end)
		return;
	address_space__unmap(space, mapping->start, mapping->end, mapping->born, horizon);
	insert_live(space, first_ending_after(space, mapping->start), mapping);
}

const struct mapping *address_space__find(const struct address_space *space, u64 address, u64 time)
{
	size_t index = first_ending_after(space, address);

	if (index < space->nr_live && mapping__holds(live_at(space, index), address, time))
		return live_at(space, index);
	for (index = first_dying_after(space, time); index < space->replaced.count; index++) {
		if (mapping__holds(&space->replaced.items[index], address, time))
			return &space->replaced.items[index];
	}
	return NULL;
}

const struct mapping *address_space__find_next(const struct address_space *space, u64 address)
{
	size_t index = PARTITION_POINT(space->nr_live, at, live_at(space, at)->start <= address);

	return index < space->nr_live ? live_at(space, index) : NULL;
}

u64 address_space__get_max_address(const struct address_space *space)
{
	return space->nr_live ? live_at(space, space->nr_live - 1)->end - 1 : 0;
}

void address_space__mark_objects(struct address_space *space, u64 horizon, u32 epoch, object_use_list *uses)
{
	if (!space || space->mark_epoch == epoch)
		return;
	space->mark_epoch = epoch;
	forget_replaced(space, horizon);
	for (size_t i = 0; i < space->nr_live; i++)
		object_use_list__mark(uses, live_at(space, i)->object, OBJECT_MAPPED);
	for_each_item(mapping, &space->replaced)
		object_use_list__mark(uses, mapping->object, OBJECT_MAPPED);
}
