/*
 * What a new file must begin with for its samples to have names: the side-band records of all that went before, less
 * those of tasks that have gone and of mappings that were replaced.
 */
#pragma once

#include "util/base/buffer.h"

/* A zeroed one is empty. */
struct history {
	struct buffer records;
	size_t recent_start, prior_start; /* of the last round's records, and of those of the round before */
	size_t size_when_pruned;
};

/* Takes in a round of any records. */
void history__add(struct history *history, const struct buffer *round);
void history__prune(struct history *history);
