/*
 * Says why the kernel would not open an event. It recommends a change to the event only after the kernel has accepted
 * the changed event.
 */
#pragma once

#include "util/event/event.h"

struct refusal {
	const struct event *event;
	s32 tid; /* ANY_TASK for a whole CPU */
	s32 cpu;
	int code;
	bool is_counting, is_in_group;
};

MUST_CHECK struct error *refusal__explain(const struct refusal *refusal);
/* Whether RLIMIT_MEMLOCK limits the ring buffers of this process. */
bool refusal__is_memlock_enforced(void);
/* Returns how this process can get permission to see the kernel, as a clause: "run as root". */
const char *refusal__get_privilege_advice(void);
