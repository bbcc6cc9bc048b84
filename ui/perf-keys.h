/* The names that perf accepts in --sort and --fields, so that an abbreviation never means another key than in perf. */
#pragma once

#include <stdbool.h>

/*
 * Returns the full name that perf takes `abbreviation` for, or NULL if there is none. perf tries the numeric columns
 * before the sort keys in --fields (`is_output_field`), and after the common sort keys in --sort.
 */
const char *perf_keys__expand_name(const char *abbreviation, bool is_output_field);
