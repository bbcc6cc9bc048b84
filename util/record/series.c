#include "util/record/series.h"
#include "util/base/clock.h"
#include "util/base/notice.h"
#include "util/base/thread.h"
#include "util/record/names.h"
#include <errno.h>

#define NSEC_PER_HUNDREDTH (10 * NSEC_PER_MSEC)

/* As perf has it: the local date and time, to a hundredth of a second. */
static char *next_path(struct series *series)
{
	char text[sizeof("YYYYMMDDhhmmss")];
	struct tm local;

	series->stamp = MAX(series->stamp + 1, clock__read(CLOCK_REALTIME) / NSEC_PER_HUNDREDTH);
	strftime(text, sizeof(text), "%Y%m%d%H%M%S", localtime_r(&(time_t){ (time_t)(series->stamp / 100) }, &local));
	return memory__format("%s.%s%02u", data_writer__path(series->writer), text,
			      (unsigned int)(series->stamp % 100));
}

/* Renames the file to the newest path plus `suffix`. While another recorder has that name, it takes the next timestamp.
 */
static struct error *rename_to_free_path(struct series *series, const char *suffix)
{
	for (char **path = vector__last(&series->paths);;) {
		AUTO_FREE char *new_path = memory__format("%s%s", *path, suffix);
		struct error *error = data_writer__rename(series->writer, new_path);

		if (!error || error->code != EEXIST)
			return error;
		error__free(error);
		free(*path);
		*path = next_path(series);
	}
}

static void *complete(void *argument)
{
	struct series *series = argument;

	series->error = series->stores_names ? names__store(series->writer, series->files, &series->stacks) : NULL;
	series->is_completing = false;
	series->size = data_writer__size(series->writer);
	if (series->keeps_name)
		series->error = error__first(series->error, data_writer__reclaim_path(series->writer));
	else
		series->error = error__first(series->error, rename_to_free_path(series, ""));
	data_writer__free(TAKE(series->writer));
	if (!series->is_last)
		notice__post(NOTICE_INFO, "wrote %s", *vector__last(&series->paths));
	if (!series->error && series->max_files && series->paths.count > series->max_files) {
		unlink(series->paths.items[0]);
		free(series->paths.items[0]);
		vector__drop_front(&series->paths, 1);
	}
	return NULL;
}

struct error *series__wait(struct series *series)
{
	if (series->has_thread)
		pthread_join(series->thread, NULL);
	series->has_thread = false;
	return TAKE(series->error);
}

struct error *series__add(struct series *series, struct data_writer *writer)
{
	struct error *error = series__wait(series);

	series->writer = writer;
	series->is_completing = true;
	if (!series->keeps_name) {
		vector__push(&series->paths, next_path(series));
		error = error__first(error, rename_to_free_path(series, ".part"));
	}
	series->has_thread = !series->is_last && !thread__start(&series->thread, NULL, complete, series);
	if (series->has_thread)
		return error;
	complete(series);
	return error__first(error, TAKE(series->error));
}

void series__free(struct series *series)
{
	error__free(series__wait(series));
	for_each_item(path, &series->paths)
		free(*path);
	vector__free(&series->paths);
}
