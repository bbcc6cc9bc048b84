/* The text of `report`: each event's table under its totals. */
#pragma once

#include "ui/hist-view.h"

/* Quietly, only the rows are printed. */
MUST_CHECK struct error *report__print(struct hist_view *view, u64 nr_lost, bool is_quiet, bool has_header);
