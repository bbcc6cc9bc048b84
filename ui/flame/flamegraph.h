/* `flamegraph`: from a recording or a command to a file. */
#pragma once

#include "ui/stacks.h"

struct flamegraph_options {
	struct stacks_options stacks;
	const char *output, *baseline, *title;
};

/* Sets `status` to that of the command, if there is one. */
MUST_CHECK struct error *flamegraph__run(const struct flamegraph_options *options, int *status);
