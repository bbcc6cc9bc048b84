/* Counts of times, kept to three digits: at most 900 buckets a decade, however many times. A zeroed one is empty. */
#pragma once

#include "util/base/table.h"

struct distribution_bucket {
	u64 key; /* the least time in it */
	u64 count;
};

struct distribution {
	TABLE(struct distribution_bucket) buckets;
};

void distribution__add(struct distribution *distribution, u64 time);
void distribution__merge(struct distribution *sum, const struct distribution *part);
/* Must come before the questions below. Nothing can be added afterwards. */
void distribution__finish(struct distribution *distribution);
/* The least time that so many thousandths of all do not exceed, within 0.5%. 0 if there are none. */
u64 distribution__quantile(const struct distribution *distribution, u32 thousandths);
/* Exact for a limit of up to three digits. */
u64 distribution__count_below(const struct distribution *distribution, u64 limit);
void distribution__free(struct distribution *distribution);
