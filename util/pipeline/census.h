/* A sink that counts each event's samples and losses. */
#pragma once

#include "util/pipeline/analysis.h"

struct event_census {
	u64 nr_samples, nr_lost, nr_skipped_ticks;
};

/* Gives an array by event, for the caller to free. */
MUST_CHECK struct error *census__take(struct analysis *analysis, struct event_census **by_event);
