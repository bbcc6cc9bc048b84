#include "util/record/spool.h"
#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/record/history.h"
#include "util/record/series.h"
#include <sys/eventfd.h>

/* How often the preserved files that no output needs are freed. */
#define EXPIRY_INTERVAL (2 * NSEC_PER_SEC)
/* Covers that interval, and the delay between the rings and the spool. */
#define EXPIRY_MARGIN (10 * NSEC_PER_SEC)

struct pending_round {
	struct buffer records;
	u64 arrival_time;
};

struct spool {
	const struct spool_settings *settings;
	struct capture *capture;
	struct recording *stored;
	struct data_writer *writer;
	bool is_plain; /* one file takes everything, so nothing need be looked at */

	struct buffer round;
	struct ring_summary in_file;
	struct history history;
	struct series series;
	u64 size_of_earlier_files, size_at_start, started_at;
	bool is_full;

	VECTOR(struct pending_round) newest; /* the oldest first */
	u64 size_of_newest, room;
	u64 next_expiry_time;
};

struct error *spool_settings__parse_switch(const struct option *option, const char *argument, bool negated)
{
	static const struct {
		char letter;
		u64 seconds;
	} units[] = { { 's', 1 }, { 'm', 60 }, { 'h', 3600 }, { 'd', 86400 } };
	struct spool_settings *settings = option->value;
	AUTO_FREE char *digits = argument ? memory__string(argument, strspn(argument, "0123456789")) : NULL;
	u64 count;

	settings->switches = true;
	if (!argument || text__equal(argument, "signal"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (text__equal(argument + strlen(digits), (char[]){ units[i].letter, 0 }) &&
		    text__to_u64(digits, UINT16_MAX, &count) && count) {
			settings->switch_time = count * units[i].seconds * NSEC_PER_SEC;
			return NULL;
		}
	}
	return text__to_size(argument, 0, &settings->switch_size) && settings->switch_size
		       ? NULL
		       : error__usage("'%s' is not 'signal', a size such as 100M, or a time such as 30s, 5m, 1h or 1d",
				      argument);
}

struct error *spool_settings__parse_size(const struct option *option, const char *argument, bool negated)
{
	return text__to_size(argument, 1, option->value) && *(u64 *)option->value
		       ? NULL
		       : error__usage("'%s' is not a size such as 100M", argument);
}

static bool has_series(const struct spool *spool)
{
	return spool->settings->switches || spool->settings->keeps_only_newest;
}

static struct error *open_file(struct spool *spool)
{
	spool->in_file = (struct ring_summary){ 0 };
	spool->started_at = clock__now();
	return data_writer__open(spool->settings->path, spool->stored, spool->settings->compression, &spool->writer);
}

struct error *spool__open(const struct spool_settings *settings, struct capture *capture, struct recording *stored,
			  struct spool **result)
{
	struct spool *spool = NEW(struct spool);

	*result = spool;
	*spool = (struct spool){ .settings = settings,
				 .capture = capture,
				 .stored = stored,
				 .room = (u64)capture->cpus.count * capture->cpus.items[0].ring.size,
				 .series = { .max_files = settings->max_files,
					     .stores_names = settings->stores_names,
					     .files = capture->files } };
	spool->is_plain = !has_series(spool) && !settings->max_size;
	if (settings->keeps_only_newest && (settings->max_size || settings->switch_size))
		return error__usage("with --overwrite, -m sets the size");
	if (has_series(spool) && !data_writer__makes_file(settings->path))
		return error__usage("--overwrite and --switch-output write several files, so -o must name a file");
	return open_file(spool);
}

struct error *spool__publish(struct spool *spool)
{
	return data_writer__publish(spool->writer);
}

struct error *spool__write(struct spool *spool, struct iovec *parts, int nr_parts)
{
	if (spool->is_plain)
		return data_writer__write(spool->writer, parts, nr_parts);
	for (int i = 0; i < nr_parts; i++)
		buffer__add(&spool->round, parts[i].iov_base, parts[i].iov_len);
	return NULL;
}

static struct error *store(struct spool *spool, struct buffer *round)
{
	u64 limit = spool->settings->max_size, size = spool->size_of_earlier_files + data_writer__size(spool->writer);
	size_t length = 0;

	for_each_record(record, round) {
		if (!spool->is_full && limit && size + length + record__size(record) > limit) {
			notice__post(NOTICE_INFO, "stopping, since the recording has reached --max-size");
			spool->is_full = true;
			spool->capture->must_stop = true;
		}
		if (spool->is_full)
			break;
		ring_summary__add(&spool->in_file, &spool->capture->recording.events, record);
		length += record__size(record);
	}
	if (has_series(spool))
		history__add(&spool->history, round);
	TRY(data_writer__write(spool->writer, &(struct iovec){ .iov_base = round->items, .iov_len = length }, 1));
	return data_writer__end_round(spool->writer);
}

static void drop_oldest(struct spool *spool)
{
	spool->size_of_newest -= spool->newest.items[0].records.capacity;
	buffer__free(&spool->newest.items[0].records);
	vector__drop_front(&spool->newest, 1);
}

struct error *spool__end_round(struct spool *spool)
{
	AUTO_BUFFER(round);

	if (spool->is_plain)
		return data_writer__end_round(spool->writer);
	buffer__add(&round, spool->round.items, spool->round.count);
	spool->round.count = 0;
	if (!round.count || !spool->settings->keeps_only_newest)
		return round.count ? store(spool, &round) : NULL;
	vector__push(&spool->newest, (struct pending_round){ .records = round, .arrival_time = clock__now() });
	spool->size_of_newest += round.capacity;
	round = (struct buffer){ 0 };
	while (spool->size_of_newest - spool->newest.items[0].records.capacity >= spool->room) {
		history__add(&spool->history, &spool->newest.items[0].records);
		drop_oldest(spool);
	}
	return NULL;
}

static struct error *write_history(struct spool *spool)
{
	history__prune(&spool->history);
	TRY(data_writer__write_buffer(spool->writer, &spool->history.records));
	spool->size_at_start = data_writer__size(spool->writer);
	return NULL;
}

static struct error *write_newest(struct spool *spool)
{
	TRY(write_history(spool));
	for (; spool->newest.count; drop_oldest(spool))
		TRY(store(spool, &spool->newest.items[0].records));
	return NULL;
}

struct error *spool__finish(struct spool *spool)
{
	if (!spool->writer)
		return NULL;

	struct error *error = spool->settings->keeps_only_newest ? write_newest(spool) : NULL;
	struct buffer *times = recording__add_feature(spool->stored, FEATURE_SAMPLE_TIME);

	if (spool->is_plain)
		spool->in_file = spool->capture->summary;
	buffer__add_u64(times, spool->in_file.first_time);
	buffer__add_u64(times, spool->in_file.last_time);
	return error__first(error, data_writer__finish(spool->writer));
}

bool spool__take_request(struct spool *spool)
{
	eventfd_t count;

	return has_series(spool) && !eventfd_read(spool->capture->session.dump_fd, &count);
}

/* The next file needs the files that its own records map, and those that the history maps. */
static void expire_live_files(struct spool *spool)
{
	struct live_files *files = spool->capture->files;
	u64 now = clock__now(), start_time = spool->started_at;
	struct mmap_record mmap;

	if (!files || !has_series(spool) || now < spool->next_expiry_time)
		return;
	spool->next_expiry_time = now + EXPIRY_INTERVAL;
	for_each_record(record, &spool->history.records) {
		if (record__type(record) == PERF_RECORD_MMAP2 && record__parse_mmap(record, &mmap))
			live_files__touch(files, &mmap.file);
	}
	if (spool->newest.count)
		start_time = spool->newest.items[0].arrival_time;
	if (!spool->series.is_completing && start_time > EXPIRY_MARGIN)
		live_files__expire(files, start_time - EXPIRY_MARGIN);
}

struct error *spool__tend(struct spool *spool, bool is_requested)
{
	const struct spool_settings *settings = spool->settings;

	expire_live_files(spool);
	if (!is_requested && !(settings->switch_time && clock__now() - spool->started_at >= settings->switch_time) &&
	    !(settings->switch_size &&
	      data_writer__size(spool->writer) - spool->size_at_start >= settings->switch_size))
		return NULL;

	struct error *error = spool__finish(spool);

	spool->size_of_earlier_files += data_writer__size(spool->writer);
	TRY(error__first(error, series__add(&spool->series, TAKE(spool->writer))));
	TRY(open_file(spool));
	TRY(spool__publish(spool));
	return settings->keeps_only_newest ? NULL : write_history(spool);
}

struct error *spool__conclude(struct spool *spool, struct spool_result *result)
{
	struct series *series = &spool->series;

	TRY(series__wait(series));
	series->is_last = true;
	series->keeps_name = !spool->settings->switches;
	series->stacks = result->stacks;
	TRY(series__add(series, TAKE(spool->writer)));
	*result = (struct spool_result){ .last_path = memory__copy_string(series->keeps_name
										  ? spool->settings->path
										  : *vector__last(&series->paths)),
					 .size = series->size,
					 .nr_samples = spool->in_file.counts.by_type[PERF_RECORD_SAMPLE],
					 .stacks = series->stacks };
	return NULL;
}

void spool__free(struct spool *spool)
{
	if (!spool)
		return;
	series__free(&spool->series);
	data_writer__free(spool->writer);
	while (spool->newest.count)
		drop_oldest(spool);
	vector__free(&spool->newest);
	buffer__free(&spool->round);
	buffer__free(&spool->history.records);
	free(spool);
}
