/* Runs stat, and writes its report where it was asked for. */
#pragma once

#include "ui/stat/table.h"

struct stat_options {
	struct counting_settings counting;
	struct stat_style style;
	const char *path; /* NULL for `fd` */
	u32 fd;
	bool appends;
};

MUST_CHECK struct error *stat__run(const struct stat_options *options, int *status);
