/* The full way to a caller's frame: evaluates the DWARF expressions of a row for every register. */
#pragma once

#include "util/unwind/frame-state.h"

/* Changes the state only if the step is done. */
enum step evaluator__step(struct frame_state *state, const struct cfi_row *row);
