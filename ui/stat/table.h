/* stat's rows, in perf's three forms. */
#pragma once

#include "util/stat/counting.h"

struct stat_style {
	const char *separator; /* for CSV, or NULL */
	bool is_json, groups_digits;
};

void stat_table__add_rows(const struct counting *counting, const struct stat_style *style, struct buffer *out);
/* The line over the rows of -I. */
void stat_table__add_titles(enum stat_grouping grouping, struct buffer *out);
