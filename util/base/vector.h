/* Typed arrays that grow. A zeroed vector is empty. Growth moves the items. */
#pragma once

#include <string.h>

#include "util/base/memory.h"

#define VECTOR(type)                                                                                                   \
	struct {                                                                                                       \
		type *items;                                                                                           \
		size_t count, capacity;                                                                                \
	}

/* Makes room for `total` items. */
#define vector__reserve(vector, total)                                                                                 \
	do {                                                                                                           \
		size_t wanted_ = (total);                                                                              \
		if (UNLIKELY(wanted_ > (vector)->capacity || !(vector)->items)) {                                      \
			(vector)->capacity = MAX(wanted_, (vector)->capacity * 2);                                     \
			(vector)->items =                                                                              \
				memory__resize((vector)->items, (vector)->capacity, sizeof(*(vector)->items));         \
		}                                                                                                      \
	} while (0)

#define vector__push(vector, ...)                                                                                      \
	do {                                                                                                           \
		typeof(*(vector)->items) pushed_ = (__VA_ARGS__);                                                      \
		vector__reserve(vector, (vector)->count + 1);                                                          \
		(vector)->items[(vector)->count++] = pushed_;                                                          \
	} while (0)

/* Replaces `nr_removed` items at `index` by `nr_added` items from outside the vector. */
#define vector__splice(vector, index, nr_removed, added, nr_added)                                                     \
	do {                                                                                                           \
		size_t at_ = (index), out_ = (nr_removed), in_ = (nr_added), size_ = sizeof(*(vector)->items);         \
		vector__reserve(vector, (vector)->count - out_ + in_);                                                 \
		memmove((vector)->items + at_ + in_, (vector)->items + at_ + out_,                                     \
			((vector)->count - at_ - out_) * size_);                                                       \
		if (in_)                                                                                               \
			memcpy((vector)->items + at_, added, in_ * size_);                                             \
		(vector)->count = (vector)->count - out_ + in_;                                                        \
	} while (0)

#define vector__append(vector, added, nr_added) vector__splice(vector, (vector)->count, 0, added, nr_added)
#define vector__drop_front(vector, nr_removed) vector__splice(vector, 0, nr_removed, (vector)->items, 0)
/* A pointer to an item, after adding zeroed ones up to it if need be. */
#define vector__at(vector, index)                                                                                      \
	({                                                                                                             \
		size_t place_ = (index);                                                                               \
		if (UNLIKELY(place_ >= (vector)->count)) {                                                             \
			vector__reserve(vector, place_ + 1);                                                           \
			memset((vector)->items + (vector)->count, 0,                                                   \
			       (place_ + 1 - (vector)->count) * sizeof(*(vector)->items));                             \
			(vector)->count = place_ + 1;                                                                  \
		}                                                                                                      \
		&(vector)->items[place_];                                                                              \
	})
#define vector__last(vector) (&(vector)->items[(vector)->count - 1])

#define vector__free(vector)                                                                                           \
	do {                                                                                                           \
		free((vector)->items);                                                                                 \
		(vector)->items = NULL;                                                                                \
		(vector)->count = (vector)->capacity = 0;                                                              \
	} while (0)

/* For a vector on the stack: its first member is the allocation. */
#define AUTO_VECTOR(type) AUTO_FREE VECTOR(type)

/* Walks a vector or a table by pointer. The body must not make it grow. */
#define for_each_item(item, container)                                                                                 \
	for (typeof(*(container)->items) *item = (container)->items;                                                   \
	     (item) && (item) < (container)->items + (container)->count; (item)++)

/* The index of the first of `count` items for which `is_before`, an expression in the index `at`, is false. */
#define PARTITION_POINT(count, at, is_before)                                                                          \
	({                                                                                                             \
		size_t low_ = 0;                                                                                       \
		for (size_t left_ = (count); left_;) {                                                                 \
			size_t half_ = left_ / 2, at = low_ + half_;                                                   \
			low_ += (left_ - half_) & -(size_t)(is_before);                                                \
			left_ = half_;                                                                                 \
		}                                                                                                      \
		low_;                                                                                                  \
	})
