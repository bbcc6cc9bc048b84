/* The options that shape a hist table, which report and top share. */
#pragma once

#include "ui/command.h"
#include "ui/export/export.h"
#include "ui/hist.h"
#include "util/event/callchain.h"
#include "util/hist/call-graph.h"

struct hist_options {
	char *sort, *fields, *widths;
	const char *separator, *parent;
	bool shows_samples, shows_period, shows_modes;
	bool is_off_cpu;
	bool is_hierarchy, is_relative;
	bool hides_unresolved, hides_orphans, has_nanoseconds;
	enum choice children, group, skip_empty, branches, color;
	u32 group_sort_index, max_stack;
	u64 time_quantum;
	double percent_limit;
	struct graph_settings graph;
	struct source_options source;
	struct filter_options filter;
	enum output_format format;
};

#define HIST_OPTIONS_DEFAULT                                                                                           \
	{                                                                                                              \
		.graph = GRAPH_SETTINGS_DEFAULT, .max_stack = UINT32_MAX, .time_quantum = 100000000                    \
	}

void hist_options__free(struct hist_options *options);

static inline unsigned int source_options__needs(const struct source_options *options)
{
	return options->inlines == CHOICE_NO ? 0 : NEEDS_INLINES;
}

option_setter hist_options__parse_percent, hist_options__parse_limit, hist_options__parse_percentage,
	hist_options__parse_color, hist_options__parse_quantum, hist_options__parse_separator;

#define OPTION_SORT(options, help)                                                                                     \
	OPTION_LIST('s', "sort", "keys", &(options)->sort, help, .add_choices = hpp__add_names)
#define OPTION_SEPARATOR(options, letter)                                                                              \
	OPTION_CALL(letter, "field-separator", "text", hist_options__parse_separator, &(options)->separator,           \
		    "put this between columns")
#define OPTION_PERCENTAGE(options)                                                                                     \
	OPTION_CALL(0, "percentage", "base", hist_options__parse_percentage, &(options)->is_relative,                  \
		    "absolute: of all samples (the default); relative: of those that the filters pass",                \
		    .completions = "absolute relative")

#define OPTION_COLOR(options)                                                                                          \
	OPTION_CALL(0, "stdio-color", "when", hist_options__parse_color, &(options)->color,                            \
		    "always, never, or auto: on a terminal", .argument_is_optional = true,                             \
		    .completions = "always never auto")
#define OPTION_OFF_CPU(options)                                                                                        \
	OPTION_FLAG(0, "off-cpu", &(options)->is_off_cpu,                                                              \
		    "count the time that tasks were blocked, from 'prof sched record -g'")
#define HIST_OPTIONS(options, fields_letter, separator_letter)                                                                                       \
	OPTION_SORT(                                                                                                                                 \
		options,                                                                                                                             \
		"the keys that tell rows apart, and their order; a leading + adds to the default. Each is a tracepoint's [EVENT.]FIELD, or one of"), \
		OPTION_LIST(fields_letter, "fields", "keys", &(options)->fields,                                                                     \
			    "the columns to show, named as for --sort", .add_completions = hpp__add_names),                                          \
		OPTION_FLAG('n', "show-nr-samples", &(options)->shows_samples,                                                                       \
			    "add a column with the number of samples"),                                                                              \
		OPTION_FLAG(0, "show-total-period", &(options)->shows_period,                                                                        \
			    "add a column with the sum of the periods"),                                                                             \
		OPTION_FLAG(0, "show-cpu-utilization", &(options)->shows_modes,                                                                      \
			    "add columns for the kernel's and user space's shares"),                                                                 \
		OPTION_LIST('w', "column-widths", "widths", &(options)->widths,                                                                      \
			    "the columns' widths in turn; 0 keeps the default"),                                                                     \
		OPTION_SEPARATOR(options, separator_letter), OPTION_PERCENTAGE(options),                                                             \
		OPTION_FLAG(0, "hierarchy", &(options)->is_hierarchy, "nest the rows by sort key"),                                                  \
		OPTION_CHOICE(0, "children", &(options)->children,                                                                                   \
			      "count a function's callees in it too (the default with call chains)"),                                                \
		OPTION_CHOICE(0, "group", &(options)->group,                                                                                         \
			      "show events side by side (the default for a recorded group)"),                                                        \
		OPTION_U32(0, "group-sort-idx", "n", &(options)->group_sort_index, 0, MAX_EVENTS,                                                    \
			   "sort by this member of the group, counted from 0"),                                                                      \
		OPTION_CHOICE(0, "skip-empty", &(options)->skip_empty,                                                                               \
			      "leave out events with no samples, in groups too"),                                                                    \
		OPTION_CALL(0, "percent-limit", "percent", hist_options__parse_limit, options,                                                       \
			    "leave out rows and branches of call graphs under this share"),                                                          \
		OPTION_MAX_STACK(&(options)->max_stack), SOURCE_OPTIONS(&(options)->source),                                                         \
		OPTION_CALL(0, "time-quantum", "time", hist_options__parse_quantum, &(options)->time_quantum,                                        \
			    "the step of the time key, with s, ms, us or ns (default: 100ms)"),                                                      \
		OPTION_COLOR(options), OPTION_FORMAT(&(options)->format)
