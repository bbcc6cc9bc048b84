/* `report --stats`: how many records of each type a recording holds, and how many samples of each event. */
#pragma once

#include "ui/export/export.h"
#include "util/pipeline/census.h"

MUST_CHECK struct error *stats__print(const struct record_counts *counts, const struct event_list *events,
				      const struct event_census *by_event, bool shows_empty, enum output_format format);
