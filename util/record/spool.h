/* Where a recorder's records go: into one file, a series of files, or memory that holds only the newest. */
#pragma once

#include "util/capture/capture.h"
#include "util/unwind/stack-counts.h"
#include <sys/uio.h>

struct spool_settings {
	const char *path;
	u32 compression; /* zstd's level, or 0 */
	bool stores_names;
	u64 max_size; /* of all files together, after which the capture stops; 0 for none */
	bool keeps_only_newest;
	bool switches; /* to a new file, on request and at the following, if they are not 0 */
	u64 switch_size, switch_time;
	u32 max_files;
};

/* The setters of --switch-output, whose value is the settings, and of --max-size. */
option_setter spool_settings__parse_switch, spool_settings__parse_size;

struct spool_result {
	char *last_path;      /* for the caller to free */
	u64 size, nr_samples; /* of that file */
	struct stack_counts stacks;
};

struct spool;

/* `stored` describes the records. */
MUST_CHECK struct error *spool__open(const struct spool_settings *settings, struct capture *capture,
				     struct recording *stored, struct spool **result);
void spool__free(struct spool *spool);

/* As for a data_writer. */
MUST_CHECK struct error *spool__publish(struct spool *spool);
MUST_CHECK struct error *spool__write(struct spool *spool, struct iovec *parts, int nr_parts);
MUST_CHECK struct error *spool__end_round(struct spool *spool);

/* Whether a dump has been asked for. The request is used up. */
bool spool__take_request(struct spool *spool);
/* Between rounds: starts a new file if that was asked for or is due. */
MUST_CHECK struct error *spool__tend(struct spool *spool, bool is_requested);

/* Makes the file whole. */
MUST_CHECK struct error *spool__finish(struct spool *spool);
/* After that, adds the names, which takes longer. */
MUST_CHECK struct error *spool__conclude(struct spool *spool, struct spool_result *result);
