/* The sampling rate: -F, -c and --strict-freq, for every command that samples. */
#pragma once

#include "util/base/options.h"

#define FREQUENCY_DEFAULT 4000

struct sampling_rate {
	u64 frequency; /* 0 if not given */
	u64 period;    /* 0 if not given */
	bool wants_max, is_strict;
};

/* Reads kernel.perf_event_max_sample_rate. The kernel lowers it at run time, so do not cache it. */
MUST_CHECK struct error *frequency__max(u32 *hz);

/* The setter of -F, whose value is a struct sampling_rate. */
option_setter frequency__parse_option;

/* Checks the options against each other and the kernel's limit. Gives 0 if a period was asked for. */
MUST_CHECK struct error *frequency__choose(const struct sampling_rate *rate, u64 *hz);
