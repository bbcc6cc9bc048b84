/* The build ids of a recording's binaries. */
#pragma once

#include "ui/export/export.h"
#include "util/pipeline/analysis.h"

struct build_ids_options {
	bool needs_hits, of_running_kernel;
	enum output_format format;
};

MUST_CHECK struct error *build_ids__print(struct analysis *analysis, const struct build_ids_options *options);

MUST_CHECK struct error *build_ids__print_running_kernel(enum output_format format);

/* Sets `is_elf`, and if so prints the file's own build id. */
MUST_CHECK struct error *build_ids__print_elf(const char *path, enum output_format format, bool *is_elf);
