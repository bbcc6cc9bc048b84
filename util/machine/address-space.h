/* The mappings of a process or the kernel over time. */
#pragma once

#include "util/base/vector.h"
#include "util/object/object-eviction.h"

#define FOREVER UINT64_MAX

struct mapping {
	u64 start, end;
	u64 bias;	/* an address plus this is an address in the object */
	u64 born, died; /* it holds from `born` until just before `died` */
	u32 object;
	bool is_code, is_jit;
};

struct address_space {
	/*
	 * By address, with no overlap. The free slots lie where the last change was, for the next is mostly beside it,
	 * whether the addresses go up or down.
	 */
	struct mapping *live;
	size_t nr_live, nr_before_gap, gap;
	VECTOR(struct mapping) replaced; /* by time of death */
	u32 nr_users;
	u32 mark_epoch; /* of the last address_space__mark_objects() */
	size_t *census; /* counts the live mappings of all spaces */
};

/* `parent` may be NULL. */
struct address_space *address_space__new(const struct address_space *parent, size_t *census);
/* Both pass NULL through. */
struct address_space *address_space__share(struct address_space *space);
void address_space__release(struct address_space *space);

/* Mappings are added in time order. No one will ask about a time before `horizon`. */
void address_space__map(struct address_space *space, const struct mapping *mapping, u64 horizon);
void address_space__unmap(struct address_space *space, u64 start, u64 end, u64 time, u64 horizon);

static inline bool mapping__holds(const struct mapping *mapping, u64 address, u64 time)
{
	return address - mapping->start < mapping->end - mapping->start && mapping->born <= time &&
	       time < mapping->died;
}

const struct mapping *address_space__find(const struct address_space *space, u64 address, u64 time);
/* Returns the live mapping with the lowest start above `address`, or NULL. */
const struct mapping *address_space__find_next(const struct address_space *space, u64 address);
/* Returns the last address of the highest live mapping, or 0. */
u64 address_space__get_max_address(const struct address_space *space);

/* Marks the objects that `space`, which may be NULL, maps after `horizon`. It does so once for each `epoch`. */
void address_space__mark_objects(struct address_space *space, u64 horizon, u32 epoch, object_use_list *uses);
