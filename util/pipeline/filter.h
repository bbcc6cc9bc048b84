/* Which samples the user wants to see. A zeroed filter passes everything. */
#pragma once

#include "util/base/id-set.h"
#include "util/base/options.h"
#include "util/data/recording.h"
#include "util/event/sample.h"
#include "util/object/object.h"

struct filter_options {
	char *comms, *dsos, *symbols;
	char *pids, *tids, *cpus;
	const char *time;
};

#define FILTER_NAME_OPTIONS(options, comms_letter, dsos_letter, symbols_letter)                                        \
	OPTION_LIST(comms_letter, "comms", "names", &(options)->comms, "only these commands"),                         \
		OPTION_LIST(dsos_letter, "dsos", "names", &(options)->dsos,                                            \
			    "only these shared objects, by name or path"),                                             \
		OPTION_LIST(symbols_letter, "symbols", "names", &(options)->symbols, "only these symbols")

#define FILTER_SAMPLE_OPTIONS(options, cpus_letter)                                                                    \
	OPTION_LIST(0, "pid", "pids", &(options)->pids, "only these processes"),                                       \
		OPTION_LIST(0, "tid", "tids", &(options)->tids, "only these threads"),                                 \
		OPTION_LIST(cpus_letter, "cpu", "cpus", &(options)->cpus, "only these CPUs, such as 0,2-5"),           \
		OPTION_STRING(0, "time", "span", &(options)->time,                                                     \
			      "only these times: START,STOP in seconds, 10%/2 or 0%-10%")

void filter_options__free(struct filter_options *options);

struct name_list {
	char **items;
	size_t count, capacity;
};

struct time_span {
	u64 first, last;
};

struct filter {
	struct name_list comms, dsos, symbols;
	id_set pids, tids, cpus;
	VECTOR(struct time_span) times;
};

MUST_CHECK struct error *filter__init(struct filter *filter, const struct filter_options *options,
				      const struct recording *recording);
void filter__free(struct filter *filter);

/* An empty list selects everything. */
bool name_list__selects(const struct name_list *list, const char *name);

static inline bool filter__selects_time(const struct filter *filter, u64 time)
{
	bool is_in_time = !filter->times.count;

	for_each_item(span, &filter->times)
		is_in_time |= time >= span->first && time <= span->last;
	return is_in_time;
}

/* How much of the time from `start` to `end` is selected. */
static inline u64 filter__overlap(const struct filter *filter, u64 start, u64 end)
{
	u64 length = end - MIN(start, end), overlap = filter->times.count ? 0 : length;

	for_each_item(span, &filter->times)
		overlap += MIN(end, span->last) - MIN(MAX(start, span->first), MIN(end, span->last));
	return MIN(overlap, length);
}

static inline bool filter__selects_moment(const struct filter *filter, const struct sample *sample)
{
	return filter__selects_time(filter, sample->time) && id_set__selects(&filter->cpus, sample->cpu);
}

static inline bool filter__selects_thread(const struct filter *filter, s32 pid, s32 tid, const char *comm)
{
	return id_set__selects(&filter->pids, pid) && id_set__selects(&filter->tids, tid) &&
	       (!filter->comms.count || name_list__selects(&filter->comms, comm));
}

/* `symbol` is NULL for an address with no name. */
bool filter__selects_code(const struct filter *filter, const struct object *object, const char *symbol);
