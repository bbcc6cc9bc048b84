/* Describes this machine in the features of a new recording. */
#pragma once

#include "util/data/recording.h"

/* Its name, kernel, CPUs, memory and NUMA nodes, and the command line. What cannot be read is left out. */
void host__describe(struct recording *recording, char *const *command_line);

/* The formats of the recording's tracepoints, whose events are named SYSTEM:NAME. */
MUST_CHECK struct error *host__describe_tracepoints(struct recording *recording);
