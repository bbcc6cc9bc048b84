/*
 * Turns what the scanner has released into windows. Where windows and slices end depends on the input alone, never on
 * the number of threads, so neither does any result.
 */
#pragma once

#include "util/pipeline/lookahead.h"
#include "util/pipeline/scanner.h"

#define WINDOW_MAX_SLICES 64

struct windower {
	struct scanner scanner;
	struct lookahead lookahead;
	size_t min_slice_records, max_slice_records;
	struct error *error; /* why the input ended early; what came before is still handed on */

	/* Private. */
	VECTOR(u64) slice_ends; /* planned and not yet handed on */
	bool is_flushing;	/* the source has ended or paused */
	keyed_vector probes, scratch;
};

/* Fills a window, and returns whether it is the last before the source ends or pauses. */
bool windower__next(struct windower *windower, struct window *window);
/* Empties a window that has been dealt with. */
void windower__recycle(struct windower *windower, struct window *window);
void windower__free(struct windower *windower);
