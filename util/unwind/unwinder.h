/* Turns the registers and the stack that a sample has copied into a plain call chain. One serves one thread. */
#pragma once

#include "util/event/sample.h"
#include "util/machine/resolver.h"
#include "util/unwind/call-check.h"
#include "util/unwind/rules.h"

typedef VECTOR(u64) callchain_buffer;

struct unwinder {
	const struct architecture *by_abi[PERF_SAMPLE_REGS_ABI_64 + 1]; /* NULL where there is no unwinder */
	struct rule_cache rules;
	struct call_checker calls;
	callchain_buffer chain;
};

/* `machine` is the name that uname gives. Returns whether its stacks can be unwound. */
bool unwinder__init(struct unwinder *unwinder, const char *machine);
void unwinder__free(struct unwinder *unwinder);
/*
 * Points the sample's call chain at the result, which lasts until the next call. The resolver must be at the sample's
 * thread. A stack that could not be followed to its end gets CALLCHAIN_CUT_SHORT or CALLCHAIN_CUT_LOST last.
 * A sample with registers and no stack copy keeps the kernel's chain, plus the caller that is only in the link
 * register.
 */
void unwinder__unwind(struct unwinder *unwinder, struct resolver *resolver, const struct event *event,
		      struct sample *sample);
