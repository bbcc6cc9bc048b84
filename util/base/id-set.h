/* Sets of CPU or task numbers, as users and the kernel write them: "0,2-5". */
#pragma once

#include "util/base/error.h"
#include "util/base/vector.h"

/* No kernel has more CPUs than this, so tables by CPU may be arrays. */
#define MAX_CPUS 16384

/* Ascending, with no repeats. */
typedef VECTOR(s32) id_set;

void id_set__add(id_set *set, s32 id);

/* Each adds to the set. Only a list of CPUs may hold ranges. */
MUST_CHECK struct error *id_set__parse_cpus(id_set *set, const char *list);
MUST_CHECK struct error *id_set__parse_tasks(id_set *set, const char *list);

static inline bool id_set__has(const id_set *set, s32 id)
{
	size_t index = PARTITION_POINT(set->count, at, set->items[at] < id);

	return index < set->count && set->items[index] == id;
}

/* As a filter, an empty set lets everything through. */
static inline bool id_set__selects(const id_set *set, s32 id)
{
	return !set->count || id_set__has(set, id);
}
