/* Fills a fold with the time that tasks were blocked, in place of samples. */
#pragma once

#include "util/hist/fold.h"
#include "util/pipeline/analysis.h"

#define OFF_CPU_EVENT "off-cpu-ns"

/* Call before the fold is set up. Renames the event of the switches, under which the time is counted. */
MUST_CHECK struct error *off_cpu__prepare(struct recording *recording);
/* In place of analysis__run. A sleep counts as one sample, whose period is its length. */
MUST_CHECK struct error *off_cpu__run(struct fold *fold, struct analysis *analysis);
