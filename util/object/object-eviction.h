/* Frees the objects that a long live session no longer uses. */
#pragma once

#include "util/object/object.h"

enum object_use {
	OBJECT_UNUSED,
	OBJECT_REFERENCED, /* its id and the symbols that were returned for it must stay valid */
	OBJECT_MAPPED,	   /* it can still be sampled */
};

/* By object id. An absent item is OBJECT_UNUSED. */
typedef VECTOR(enum object_use) object_use_list;

/* Raises the use of object `id` to at least `use`. */
static inline void object_use_list__mark(object_use_list *uses, u32 id, enum object_use use)
{
	enum object_use *current = vector__at(uses, id);

	*current = MAX(*current, use);
}

/*
 * Unloads the files of the objects that are not mapped, and frees the ids of unused ones for reuse. Requires
 * `sources.is_capturing`, and that no other thread uses `store`.
 */
void object_store__evict(struct object_store *store, object_use_list *uses);
