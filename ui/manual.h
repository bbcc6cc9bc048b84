/* Opens the man pages that were built or installed with this binary. */
#pragma once

#include "util/base/error.h"

/* The pages in section 7. Each command has one in section 1. */
#define MANUAL_TOPICS "tasks perf events stacks names interface output file-format limits"

/* Becomes man. It returns only without the page or without man, and then fails only for a topic. */
MUST_CHECK struct error *manual__open(const char *name);
