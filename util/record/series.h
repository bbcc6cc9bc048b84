/*
 * Finished files, each of which gets its names and then NAME.TIME. That happens on another thread, so that the rings
 * are not left waiting. Until then it is NAME.TIME.part.
 */
#pragma once

#include "util/data/writer.h"
#include "util/object/live-files.h"
#include "util/unwind/stack-counts.h"
#include <pthread.h>
#include <stdatomic.h>

struct series {
	u32 max_files; /* to keep; 0 for all */
	bool stores_names;
	struct live_files *files;
	bool is_last, keeps_name; /* of the next file. The last is completed at once */

	VECTOR(char *) paths;
	u64 size;		    /* of the last to be completed */
	struct stack_counts stacks; /* the same */
	atomic_bool is_completing;  /* a file is getting its names */

	/* Private. */
	struct data_writer *writer;
	struct error *error;
	pthread_t thread;
	bool has_thread;
	u64 stamp;
};

/* Takes over the writer. A failure with one file may be returned with the next. */
MUST_CHECK struct error *series__add(struct series *series, struct data_writer *writer);
MUST_CHECK struct error *series__wait(struct series *series);
void series__free(struct series *series);
