/*
 * Extends a ring with heap memory, for a reader that cannot preempt the workload. Any thread may move records out of
 * the ring, and none waits for another that is preempted while it copies: each copies first, and then commits its copy
 * only if the ring's tail has not moved.
 */
#pragma once

#include "util/capture/ring.h"

struct ring_spill;

/* Only the reader's own calls make it hold more than `max_bytes`. */
struct ring_spill *ring_spill__new(struct ring *ring, size_t max_bytes);
void ring_spill__free(struct ring_spill *spill);

/* Moves one chunk out of the ring. Returns false if the ring is empty or the spill is at its limit. */
bool ring_spill__move_chunk(struct ring_spill *spill);

/* For the reader, in place of ring__peek() and ring__consume(). */
struct ring_contents ring_spill__peek(struct ring_spill *spill);
void ring_spill__consume(struct ring_spill *spill, const struct ring_contents *contents);
