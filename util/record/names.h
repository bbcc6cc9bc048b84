/* Reads a finished recording back, and adds the names of the functions that were sampled. */
#pragma once

#include "util/data/writer.h"
#include "util/object/live-files.h"
#include "util/unwind/stack-counts.h"

/* Does nothing for a pipe. Counts the stacks again, which for raw ones is the first time. */
MUST_CHECK struct error *names__store(struct data_writer *writer, struct live_files *files,
				      struct stack_counts *stacks);
