/* The figure that follows a count: its ratio to another event's, or else its rate. */
#pragma once

#include "util/stat/counts.h"

struct metric {
	const char *unit; /* NULL if there is no metric */
	double value;
	u32 decimals;
	bool is_percent;
};

struct metric metric__derive(const struct stat_counts *counts, const struct event *event, size_t place);
