/* Writes a recording: in file form to a file, and in pipe form to stdout or a FIFO. */
#pragma once

#include <sys/uio.h>

#include "util/data/recording.h"

struct data_writer;

/* A file is written under a temporary name, so an earlier recording is untouched until data_writer__publish. */
MUST_CHECK struct error *data_writer__open(const char *path, struct recording *recording, u32 compression,
					   struct data_writer **result);
/* Removes a file that was never published. */
void data_writer__free(struct data_writer *writer);
DEFINE_CLEANUP(data_writer)

/* Gives the file its name. A finished recording that had the name gets ".old" added. On failure both are kept. */
MUST_CHECK struct error *data_writer__publish(struct data_writer *writer);

/* The parts hold whole records, and are used up. After a failure the file still ends with a whole record. */
MUST_CHECK struct error *data_writer__write(struct data_writer *writer, struct iovec *parts, int nr_parts);
MUST_CHECK struct error *data_writer__write_buffer(struct data_writer *writer, struct buffer *records);
/* If anything has been written since, says that every ring has been drained, and makes what was written so far
 * readable. */
MUST_CHECK struct error *data_writer__end_round(struct data_writer *writer);
MUST_CHECK struct error *data_writer__finish(struct data_writer *writer);

/* Whether a recording to this path would be in a file. */
bool data_writer__makes_file(const char *path);
/* The path at which the file was published. */
const char *data_writer__path(const struct data_writer *writer);
/* Moves a published file. Fails with the code EEXIST if `path` exists. */
MUST_CHECK struct error *data_writer__rename(struct data_writer *writer, const char *path);
/* Takes the published path back from the recordings that have used it since. For when nothing more is to be written. */
MUST_CHECK struct error *data_writer__reclaim_path(struct data_writer *writer);

/* These two are for after the finish. A path at which the file can be read, for the caller to free; NULL for a pipe. */
char *data_writer__readable_path(const struct data_writer *writer);
MUST_CHECK struct error *data_writer__add_names(struct data_writer *writer, struct buffer *section);
u64 data_writer__size(const struct data_writer *writer);
