#include "util/base/table.h"

#define FIRST_CAPACITY 16
#define MAX_CAPACITY (1U << 30)

void table__grow(struct table *table, size_t item_size, u64 least_capacity)
{
	u32 capacity = MAX(table->capacity, FIRST_CAPACITY);

	while (capacity < least_capacity && capacity <= MAX_CAPACITY)
		capacity *= 2;
	if (capacity == table->capacity)
		return;

	u32 mask = capacity * 2 - 1;
	/* Past the limit, ask for what cannot be had, so that the program hears of it as exhaustion. */
	struct table_slot *slots = NEW_ARRAY(struct table_slot, capacity > MAX_CAPACITY ? SIZE_MAX : (size_t)mask + 1);

	/* Whether a slot is taken is a coin toss, so gather the taken ones without a branch. */
	for (u32 old = 0, taken = 0; old < table->capacity * 2; old++) {
		struct table_slot slot = table->slots[old];

		table->slots[taken] = slot;
		taken += slot.number != 0;
	}
	for (u32 old = 0; old < table->count; old++) {
		u32 at = table->slots[old].hash;

		while (slots[at & mask].number)
			at++;
		slots[at & mask] = table->slots[old];
	}
	free(table->slots);
	table->slots = slots;
	table->items = memory__resize(table->items, capacity, item_size);
	table->capacity = capacity;
}

void table__clear_untyped(struct table *table)
{
	if (table->count)
		memset(table->slots, 0, sizeof(*table->slots) * table->capacity * 2);
	table->count = 0;
}

void table__free_untyped(struct table *table)
{
	free(table->items);
	free(table->slots);
	*table = (struct table){ 0 };
}
