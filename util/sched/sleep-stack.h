/* The stack at which a task left its CPU. */
#pragma once

#include "util/event/sample.h"
#include "util/machine/resolver.h"

typedef VECTOR(u64) chain_words;

/* Makes the sample start at the first frame that is not the scheduler's own. Its call chain then lies in `room`. */
void sleep_stack__trim(struct resolver *resolver, struct sample *sample, chain_words *room);
