/* Writes what a capture samples to a recording, until the capture is over. */
#pragma once

#include "util/record/spool.h"

struct recorder_settings {
	struct capture_settings capture;
	struct spool_settings output;
	char *const *command_line; /* to store */
};

struct recorder_result {
	struct spool_result output;
	u64 nr_wakeups;
	int status; /* the command's */
};

/* If writing fails, the file stays valid and the command runs on. */
MUST_CHECK struct error *recorder__run(const struct recorder_settings *settings, struct recorder_result *result);
