/* Runs code that may crash, loop or corrupt the heap in a child process, to learn whether it is safe to run. */
#pragma once

#include "util/base/error.h"

/*
 * Calls step(context, i) in a child process for i from `*index` to `count` - 1, with 0.25 s of CPU time for each. Sets
 * `*index` to the step in which the child died, or to `count`. Fails if there can be no child process.
 */
MUST_CHECK struct error *subprocess__try_steps(void (*step)(void *context, size_t index), void *context, size_t *index,
					       size_t count);
