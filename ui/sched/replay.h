/* Runs `sched replay` and prints its lines as they come. */
#pragma once

#include "ui/export/export.h"
#include "util/sched/replay-plan.h"

#define REPLAY_DEFAULT_REPEAT 10

/* A `replay_repeat` of 0 goes on until SIGINT or SIGTERM. Either ends the run under way, and the summary follows. */
MUST_CHECK struct error *replay__print_runs(const struct replay_plan *plan, u64 replay_repeat,
					    enum output_format format);
