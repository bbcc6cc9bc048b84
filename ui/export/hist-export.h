/* Hist tables as rows of JSON or CSV: one for each entry and event, with a field for each column. */
#pragma once

#include "ui/hist-view.h"

/* `refresh`, unless 0, is a field of every row. `max_rows` is for each table; 0 means all. */
MUST_CHECK struct error *hist_export__write(const struct hist_view *view, u64 refresh, size_t max_rows,
					    struct export *export);

/* A NULL value is null. */
void hist_export__key(const struct sort_key *key, const struct sort_value *value, struct export *export);
