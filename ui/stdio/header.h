/* --header: where and how a recording was made. */
#pragma once

#include "ui/export/export.h"
#include "util/data/reader.h"

struct header_options {
	bool is_wanted, is_all_that_is_wanted, shows_topology;
};

#define HEADER_OPTIONS(options)                                                                                        \
	OPTION_FLAG(0, "header", &(options)->is_wanted, "first show where and how the recording was made"),            \
		OPTION_FLAG(0, "header-only", &(options)->is_all_that_is_wanted, "show only that"),                    \
		OPTION_FLAG('I', "show-info", &(options)->shows_topology,                                              \
			    "show the header with the CPU, cache and NUMA topology")

static inline bool header_options__any(const struct header_options *options)
{
	return options->is_wanted || options->is_all_that_is_wanted || options->shows_topology;
}

/* Prints nothing unless the options ask for it. */
MUST_CHECK struct error *header__print(const struct data_reader *reader, const struct header_options *options,
				       enum output_format format);
