/* Opens a recording in file or pipe form, reads what it says about itself, and serves its records. */
#pragma once

#include <time.h>

#include "util/data/recording.h"
#include "util/event/source.h"

struct file_stream {
	struct source source;
	u64 position;
};

struct data_reader {
	struct recording recording;
	struct source *source;
	struct data_header header;
	bool is_pipe;
	time_t modified;

	/* Private. */
	struct file_stream stream; /* the records as they are stored */
	struct rewriter *rewriter;
	int fd, directory;
	u64 file_size;
	struct buffer preamble; /* in a stream: records that were read ahead */
	bool is_cut_short;
};

/*
 * A NULL path means what default_input__choose_path() returns. Without `force`, a file that belongs to
 * another user than root is refused.
 */
MUST_CHECK struct error *data_reader__open(const char *path, bool force, struct data_reader **result);
void data_reader__free(struct data_reader *reader);
DEFINE_CLEANUP(data_reader)

/* Whether a path is a file that starts as a recording does. */
bool data_reader__is_recording(const char *path);
/* An error if it holds the counts of `perf stat record` instead of samples. */
MUST_CHECK struct error *data_reader__check_is_sampled(const struct data_reader *reader);
/* An error if the file is shorter than its header says. Its whole records can be read all the same. */
MUST_CHECK struct error *data_reader__check_whole(const struct data_reader *reader);
