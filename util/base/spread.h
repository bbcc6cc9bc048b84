/* The mean and the deviation of a series, kept as it goes. A zeroed one has seen no value. */
#pragma once

#include <math.h>

#include "util/base/types.h"

struct spread {
	u64 count;
	double mean, squares; /* the sum of squared distances from the mean */
};

static inline void spread__add(struct spread *spread, double value)
{
	double distance = value - spread->mean;

	spread->mean += distance / (double)++spread->count;
	spread->squares += distance * (value - spread->mean);
}

/* The sample standard deviation. */
static inline double spread__deviation(const struct spread *spread)
{
	return spread->count > 1 ? sqrt(spread->squares / (double)(spread->count - 1)) : 0;
}

/* That of the mean. */
static inline double spread__error(const struct spread *spread)
{
	return spread->count > 1 ? spread__deviation(spread) / sqrt((double)spread->count) : 0;
}

static inline double spread__error_percent(const struct spread *spread)
{
	return spread->mean > 0 ? 100 * spread__error(spread) / spread->mean : 0;
}
