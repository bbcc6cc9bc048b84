/* The lines above `top`'s table: the rate asked for, the rate reached, and losses. */
#pragma once

#include "util/capture/capture.h"
#include "util/hist/fold.h"

struct top_measure {
	u64 time;
	u64 time_running; /* of the first event, summed over its CPUs and threads */
	u64 nr_lost, nr_throttles, nr_skipped_ticks;
};

struct top_header {
	const struct capture *capture;
	struct top_measure before, now;
	struct fold_counts samples; /* between the two */
};

void top_header__start(struct top_header *header, const struct capture *capture);
void top_header__measure(struct top_header *header, const struct record_counts *counts);
void top_header__add(const struct top_header *header, struct buffer *out);
/* The rates and the losses alone, in part of a line. */
void top_header__add_brief(const struct top_header *header, struct buffer *out);
