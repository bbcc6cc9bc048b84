/*
 * Tells the kernel's idle loop from the other code that is sampled with pid 0: interrupts and softirqs on an idle CPU,
 * and tasks outside the recorder's pid namespace.
 */
#pragma once

#include "util/machine/machine.h"

/* Remembers the last address, which most idle samples repeat. Zero-initialize it. */
struct idle_loop_cache {
	u64 address;
	bool is_idle;
};

/* Whether the kernel address is in the idle loop. False if it has no symbol. May read the kernel's symbols. */
bool idle_loop__contains_address(struct idle_loop_cache *cache, struct machine *machine, u64 address);
