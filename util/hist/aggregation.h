/* Everything between a pipeline and its hist tables, wired together. */
#pragma once

#include "util/hist/hists.h"
#include "util/hist/instructions.h"

struct aggregation {
	struct machine *machine;
	struct fold fold; /* its sink goes on the pipeline */
	struct profile profile;
	struct hists hists;
	bool keeps_instructions; /* the caller's to set */
	struct instructions instructions;
	struct trace_printer *printer;
};

/*
 * `fold.needs` need only hold what the hists do not ask for. The caller fills in the environment's recording, machine,
 * strings and choices. A zeroed aggregation may be freed.
 */
void aggregation__init(struct aggregation *aggregation, const struct hists_settings *settings,
		       struct fold_settings fold, struct sort_environment environment, struct pool *pool);
void aggregation__free(struct aggregation *aggregation);

/* Moves what the pipeline has summed into the hists. Unless it is the last, a decay must come before the next. */
struct fold_counts aggregation__collapse(struct aggregation *aggregation, bool is_last);

void aggregation__decay(struct aggregation *aggregation, bool to_zero);

/* Frees the objects and thread names that neither a process nor a row uses. For a capture, directly after a collapse.
 */
void aggregation__free_unused(struct aggregation *aggregation);
