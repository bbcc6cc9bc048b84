/*
 * Lets the workers of a pool add to one table at once. The order of its new items then differs from run to run, and
 * some are left zero and unused, since each worker claims many at a time.
 */
#pragma once

#include <sched.h>
#include <stdatomic.h>

#include "util/base/pool.h"
#include "util/base/table.h"

#define SLOT_BEING_FILLED UINT32_MAX
#define ITEMS_A_CLAIM 128

struct table_sharing {
	struct table_claim {
		_Alignas(CACHE_LINE) u32 next;
		u32 end;
	} claims[POOL_MAX_WORKERS];
	_Atomic u32 count; /* the table's meanwhile, kept apart from what every lookup reads */
};

/* `sharing` must be zeroed. Items cannot move meanwhile, so `nr_more` must be a bound on how many are added. */
#define table__begin_sharing(table, sharing, pool, nr_more)                                                            \
	(table__reserve(table, (nr_more) + (u64)pool__size(pool) * ITEMS_A_CLAIM),                                     \
	 (void)((sharing)->count = (table)->count))
#define table__end_sharing(table, sharing) ((void)((table)->count = (sharing)->count))
/* As table__intern, but gives the item's index. */
#define table__intern_shared(table, sharing, worker, key_pointer)                                                      \
	({                                                                                                             \
		const typeof((table)->items->key) *key_ = (key_pointer);                                               \
		table__intern_shared_untyped(&(table)->untyped, sharing, worker, key_, sizeof(*key_),                  \
					     sizeof(*(table)->items));                                                 \
	})

static ALWAYS_INLINE u32 table__claim_item(const struct table *table, struct table_sharing *sharing, u32 worker,
					   size_t item_size)
{
	struct table_claim *claim = &sharing->claims[worker];

	if (UNLIKELY(claim->next == claim->end)) {
		claim->next = atomic_fetch_add(&sharing->count, ITEMS_A_CLAIM);
		claim->end = claim->next + ITEMS_A_CLAIM;
		memset((u8 *)table->items + claim->next * item_size, 0, ITEMS_A_CLAIM * item_size);
	}
	return claim->next++;
}

static ALWAYS_INLINE u32 table__intern_shared_untyped(const struct table *table, struct table_sharing *sharing,
						      u32 worker, const void *key, size_t key_size, size_t item_size)
{
	u32 hash = (u32)hash__bytes(key, key_size), mask = table->capacity * 2 - 1;

	for (u32 at = hash;; at++) {
		struct table_slot *slot = &table->slots[at & mask];
		u32 number = __atomic_load_n(&slot->number, __ATOMIC_ACQUIRE);

		if (!number && __atomic_compare_exchange_n(&slot->number, &number, SLOT_BEING_FILLED, false,
							   __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
			u32 index = table__claim_item(table, sharing, worker, item_size);

			memcpy((u8 *)table->items + index * item_size, key, key_size);
			slot->hash = hash;
			__atomic_store_n(&slot->number, index + 1, __ATOMIC_RELEASE);
			return index;
		}
		for (; number == SLOT_BEING_FILLED; number = __atomic_load_n(&slot->number, __ATOMIC_ACQUIRE))
			sched_yield();
		if (slot->hash == hash && !memcmp((u8 *)table->items + (number - 1) * item_size, key, key_size))
			return number - 1;
	}
}
