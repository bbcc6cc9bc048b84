/* `sched latency` and `sched top`. */
#pragma once

#include "ui/live-view.h"
#include "ui/sched/input.h"
#include "ui/sched/latency-table.h"

struct latency_options {
	char *fields, *sort, *gates;
	enum latency_grouping grouping;
	u32 nr_entries;
	bool wants_histogram;
	enum choice tui;
};

option_setter latency_options__parse_grouping;
void latency_options__free(struct latency_options *options);

#define LATENCY_OPTIONS(options)                                                                                       \
	OPTION_CALL('p', "pids", NULL, latency_options__parse_grouping, &(options)->grouping,                          \
		    "a row for each task, not for each name"),                                                         \
		OPTION_CALL(0, "group-by", "what", latency_options__parse_grouping, &(options)->grouping,              \
			    "a row for each comm (the default), task, process, cgroup, cpu or node",                   \
			    .completions = "comm task process cgroup cpu node"),                                       \
		OPTION_LIST('s', "sort", "keys", &(options)->sort,                                                     \
			    "the order of the rows, largest first (default: " LATENCY_DEFAULT_ORDER ")",               \
			    .add_choices = latency_columns__add_names),                                                \
		OPTION_LIST('F', "fields", "keys", &(options)->fields,                                                 \
			    "the columns, named as for --sort, or all; a leading + adds to the default",               \
			    .add_completions = latency_columns__add_names),                                            \
		OPTION_U32('E', "entries", "n", &(options)->nr_entries, 1, UINT32_MAX, "show only the first n rows")

struct latency_gate {
	const struct latency_column *column;
	u64 limit;
};

/* The options, made ready. A zeroed one may be freed. */
struct latency_view {
	const struct latency_options *options;
	struct latency_layout layout;
	latency_columns order;
	VECTOR(struct latency_gate) gates;
	struct tracker_settings settings;
	struct tracker tracker;
	struct latency_table table;
};

/* Opens the input too. */
MUST_CHECK struct error *latency_view__init(struct latency_view *view, const struct latency_options *options,
					    struct sched_input *input);
/* Makes the table anew and empties the tracker's totals. Returns what was set aside, for the caller to free, or NULL.
 */
char *latency_view__end_interval(struct latency_view *view, const struct sched_input *input);
void latency_view__free(struct latency_view *view);

/* Fails, after printing, if a row is above a gate. */
MUST_CHECK struct error *latency__run(const struct latency_options *options, struct sched_input *input);
MUST_CHECK struct error *latency__run_top(const struct latency_options *options, const struct refresh_options *refresh,
					  struct sched_input *input);
