/*
 * Threads that move records from the rings to their spills while the reader is starved. Among thousands of runnable
 * threads, one thread's share of a CPU is too small even to copy the samples, but each further thread gets a share of
 * its own. One thread checks the rings twice a second, and more start only while a ring keeps filling up.
 */
#pragma once

#include "util/capture/ring-spill.h"

struct spillers;

/* Each of the `nr_rings` rings that has a spill is served until spillers__free(). `rings` must stay valid until then.
 */
struct spillers *spillers__new(struct ring *const *rings, size_t nr_rings);
void spillers__free(struct spillers *spillers);
