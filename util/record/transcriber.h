/* Records by way of the pipeline, so that each copied stack is unwound and only its call chain is written. */
#pragma once

#include "util/capture/capture.h"
#include "util/record/spool.h"
#include "util/unwind/stack-counts.h"

/* Starts the capture, publishes the file, and returns when the capture is over or a write fails. */
MUST_CHECK struct error *transcriber__run(struct capture *capture, struct spool *spool, struct stack_counts *stacks);
