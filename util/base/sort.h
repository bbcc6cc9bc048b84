/* A stable sort by a u64 key that is fastest on input made of a few sorted runs. */
#pragma once

#include "util/base/vector.h"

struct keyed {
	u64 key;
	union {
		const void *pointer;
		u64 number;
	};
};

typedef VECTOR(struct keyed) keyed_vector;

/* `scratch` is working memory that the caller may reuse. The two vectors may trade their allocations. */
void keyed__sort(keyed_vector *vector, keyed_vector *scratch);

/* How many of these sorted items have a key of at most `limit`. */
static inline size_t keyed__count_up_to(const struct keyed *items, size_t count, u64 limit)
{
	if (!count || items[0].key > limit)
		return 0;
	if (items[count - 1].key <= limit)
		return count;
	return PARTITION_POINT(count, at, items[at].key <= limit);
}
