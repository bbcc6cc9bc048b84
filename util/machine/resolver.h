/*
 * Asks a frozen machine about samples. It remembers its last answers, which most samples repeat, so each worker has
 * its own and drops it before the machine changes.
 */
#pragma once

#include "util/event/callchain.h"
#include "util/machine/machine.h"
#include "util/object/jit.h"

struct location {
	u64 address; /* in the object; as sampled if that is OBJECT_UNKNOWN */
	u32 object;
};

#define NR_LAST_MAPPINGS 16
#define LAST_MAPPING_SHIFT 20

struct resolver {
	const struct machine *machine;

	/* The thread that resolver__enter chose. */
	u32 name;
	u64 named_at;
	u64 time;

	/* Private. */
	s32 pid, tid;
	u64 valid_from, valid_until;
	const struct address_space *space;
	const struct mapping *last_user[NR_LAST_MAPPINGS], *last_kernel; /* a stack goes through several */
};

static inline struct resolver resolver__start(const struct machine *machine)
{
	return (struct resolver){ .machine = machine };
}

void resolver__switch_thread(struct resolver *resolver, s32 pid, s32 tid, u64 time);

/* Chooses the thread and the moment that later questions are about. */
static inline void resolver__enter(struct resolver *resolver, s32 pid, s32 tid, u64 time)
{
	if (tid != resolver->tid || pid != resolver->pid || time < resolver->valid_from ||
	    time >= resolver->valid_until)
		resolver__switch_thread(resolver, pid, tid, time);
	resolver->time = time;
}

/* Returns the highest address that the current thread has mapped, or 0. */
static inline u64 resolver__get_max_user_address(const struct resolver *resolver)
{
	return resolver->space ? address_space__get_max_address(resolver->space) : 0;
}

static ALWAYS_INLINE const struct mapping *resolver__find_mapping(struct resolver *resolver, bool in_kernel,
								  u64 address)
{
	const struct address_space *space = in_kernel ? resolver->machine->kernel_space : resolver->space;
	const struct mapping **last =
		in_kernel ? &resolver->last_kernel
			  : &resolver->last_user[(address >> LAST_MAPPING_SHIFT) % NR_LAST_MAPPINGS];
	const struct mapping *mapping = *last;

	if (mapping && mapping__holds(mapping, address, resolver->time))
		return mapping;
	mapping = space ? address_space__find(space, address, resolver->time) : NULL;
	if (mapping)
		*last = mapping;
	return mapping;
}

static ALWAYS_INLINE struct location resolver__locate(struct resolver *resolver, u8 cpumode, u64 address)
{
	const struct object_store *objects = &resolver->machine->objects;
	bool in_kernel = cpumode == PERF_RECORD_MISC_KERNEL;
	const struct mapping *mapping = in_kernel || cpumode == PERF_RECORD_MISC_USER
						? resolver__find_mapping(resolver, in_kernel, address)
						: NULL;

	if (!mapping && !in_kernel && callchain__is_cut_mark(address))
		return (struct location){ .object = OBJECT_CUT };
	if (!mapping)
		return (struct location){ .address = address, .object = OBJECT_UNKNOWN };
	if (UNLIKELY(mapping->is_jit))
		address = jit__locate(objects, objects->items[mapping->object], address, resolver->time);
	return (struct location){ .address = address + mapping->bias, .object = mapping->object };
}

/* For an address that comes with no privilege level, as the ends of a branch do. */
static inline u8 resolver__guess_cpumode(struct resolver *resolver, u64 address)
{
	if (resolver__locate(resolver, PERF_RECORD_MISC_USER, address).object != OBJECT_UNKNOWN)
		return PERF_RECORD_MISC_USER;
	return (s64)address < 0 || resolver__locate(resolver, PERF_RECORD_MISC_KERNEL, address).object != OBJECT_UNKNOWN
		       ? PERF_RECORD_MISC_KERNEL
		       : PERF_RECORD_MISC_USER;
}
