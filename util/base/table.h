/*
 * A hash table whose items lie in one array, in the order they were added, so an item's index can serve as its id.
 * An item is a struct whose first member is `key`, which has no padding. A zeroed table is empty. Growth moves items.
 */
#pragma once

#include "util/base/hash.h"
#include "util/base/vector.h"

struct table_slot {
	u32 hash;
	u32 number; /* the item's index + 1; 0 in a free slot */
};

struct table {
	void *items;
	u32 count, capacity;
	struct table_slot *slots; /* twice `capacity` */
};

#define TABLE(type)                                                                                                    \
	union {                                                                                                        \
		struct table untyped;                                                                                  \
		struct {                                                                                               \
			type *items;                                                                                   \
			u32 count;                                                                                     \
		};                                                                                                     \
	}

#define TABLE_CALL(function, table, key_pointer)                                                                       \
	({                                                                                                             \
		const typeof((table)->items->key) *key_ = (key_pointer);                                               \
		(typeof((table)->items))function(&(table)->untyped, key_, sizeof(*key_), sizeof(*(table)->items));     \
	})

/* The item with this key, or NULL. */
#define table__find(table, key_pointer) TABLE_CALL(table__find_untyped, table, key_pointer)
/* The item with this key. A new one is zero but for its key. */
#define table__intern(table, key_pointer) TABLE_CALL(table__intern_untyped, table, key_pointer)
#define table__index(table, item) ((u32)((item) - (table)->items))
/* Makes room for that many more items. */
#define table__reserve(table, nr_more)                                                                                 \
	table__grow(&(table)->untyped, sizeof(*(table)->items), (table)->count + (u64)(nr_more))
#define table__first_slot(table, key_pointer)                                                                          \
	(&(table)->untyped                                                                                             \
		  .slots[hash__bytes(key_pointer, sizeof((table)->items->key)) & ((table)->untyped.capacity * 2 - 1)])
/* Starts fetching the slot of a key that will soon be looked up. The table must have had room reserved. */
#define table__prefetch(table, key_pointer) __builtin_prefetch(table__first_slot(table, key_pointer))
/* Starts fetching the item, once its slot has had time to arrive. */
#define table__prefetch_item(table, key_pointer)                                                                       \
	__builtin_prefetch((table)->items + MAX(table__first_slot(table, key_pointer)->number, 1) - 1)
/* Frees the index. The items can then be read and changed, but not looked up or added to. */
#define table__seal(table) free(TAKE((table)->untyped.slots))
/* Empties the table and keeps its memory. */
#define table__clear(table) table__clear_untyped(&(table)->untyped)
#define table__free(table) table__free_untyped(&(table)->untyped)

void table__grow(struct table *table, size_t item_size, u64 least_capacity);
void table__clear_untyped(struct table *table);
void table__free_untyped(struct table *table);

/* The slot that holds the key, or the free one where it belongs. */
static ALWAYS_INLINE struct table_slot *table__probe(const struct table *table, const void *key, u32 hash,
						     size_t key_size, size_t item_size)
{
	u32 mask = table->capacity * 2 - 1;

	for (u32 at = hash;; at++) {
		struct table_slot *slot = &table->slots[at & mask];

		if (!slot->number ||
		    (slot->hash == hash && !memcmp((u8 *)table->items + (slot->number - 1) * item_size, key, key_size)))
			return slot;
	}
}

static ALWAYS_INLINE void *table__find_untyped(const struct table *table, const void *key, size_t key_size,
					       size_t item_size)
{
	if (UNLIKELY(!table->count))
		return NULL;
	u32 number = table__probe(table, key, (u32)hash__bytes(key, key_size), key_size, item_size)->number;

	return number ? (u8 *)table->items + (number - 1) * item_size : NULL;
}

static ALWAYS_INLINE NEVER_NULL void *table__intern_untyped(struct table *table, const void *key, size_t key_size,
							    size_t item_size)
{
	if (UNLIKELY(table->count == table->capacity))
		table__grow(table, item_size, (u64)table->count + 1);
	u32 hash = (u32)hash__bytes(key, key_size);
	struct table_slot *slot = table__probe(table, key, hash, key_size, item_size);

	if (slot->number)
		return (u8 *)table->items + (slot->number - 1) * item_size;
	u8 *item = (u8 *)table->items + table->count * item_size;

	*slot = (struct table_slot){ .hash = hash, .number = ++table->count };
	memcpy(item, key, key_size);
	memset(item + key_size, 0, item_size - key_size);
	return item;
}
