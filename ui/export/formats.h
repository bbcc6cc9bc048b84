/* What `prof export` writes for other tools. Each goes to the output. */
#pragma once

#include "ui/stacks.h"

typedef VECTOR(const char *) path_list; /* a NULL path is the default recording */

/* A line for each distinct stack: its frames from the command down, apart by semicolons, and its number of samples. */
MUST_CHECK struct error *folded__write(const struct stacks_options *options, const path_list *paths);
/* pprof's profile.proto, gzipped. */
MUST_CHECK struct error *pprof__write(const struct stacks_options *options, const path_list *paths);
/* The scheduler's timeline, as Chrome's trace events. */
MUST_CHECK struct error *trace__write(const struct stacks_options *options, const path_list *paths);
