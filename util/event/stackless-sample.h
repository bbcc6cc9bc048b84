/*
 * Writes a sample whose stack could not be kept, in the format of its event. Its call chain is the sampled address and
 * a cut mark, and it has no user registers and an empty stack dump.
 */
#pragma once

#include "util/event/sample.h"

/* The fields that such a sample does not store. */
#define SAMPLE_STACK_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* `sample` was parsed from `record`, and has a call chain and a stack dump. */
void stackless_sample__add_stripped(const struct event *event, const struct sample *sample, const u8 *record,
				    struct buffer *out);
/*
 * `record` has the format of `event` less SAMPLE_STACK_FIELDS. `event` must have neither PERF_SAMPLE_READ nor
 * PERF_SAMPLE_BRANCH_STACK.
 */
void stackless_sample__add_expanded(const struct event *event, const u8 *record, struct buffer *out);
