/* The sink of `script`: a line for each sample. Slices are formatted in parallel, and written in order. */
#pragma once

#include "ui/command.h"
#include "ui/script/fields.h"
#include "util/pipeline/analysis.h"
#include "util/pipeline/filter.h"

struct script_options {
	struct field_selection fields;
	struct filter_options filter;
	struct source_options source;
	u32 max_stack;
	bool has_nanoseconds, hides_callchains;
	u32 shown_records; /* a bit for each of the kernel's types */
	bool shows_rounds; /* which takes the records in the file's order */
};

MUST_CHECK struct error *script__run(struct analysis *analysis, const struct script_options *options);
