/* A sampling session: the open events, a ring for each CPU, and the command, if there is one. */
#pragma once

#include "util/base/clock.h"
#include "util/capture/backup-events.h"
#include "util/capture/module-watch.h"
#include "util/capture/ring.h"
#include "util/capture/session.h"
#include "util/capture/watchdog.h"
#include "util/data/recording.h"
#include "util/object/live-files.h"

struct capture_cpu {
	s32 number;
	struct ring ring;
	struct ring callchain_ring; /* mapped only where there are backup events */
	struct overflow_intervals callchain_overflows;
	s32 replaced_tid; /* whose sample has just come from an event that replaces another, or 0 */
};

/* The rings are read at least this often, which bounds what a crash loses. */
#define CAPTURE_FLUSH_INTERVAL (500 * NSEC_PER_MSEC)

struct ring_summary {
	struct record_counts counts;
	u64 first_time, last_time; /* of the samples; 0 until there is one */
};

static inline void ring_summary__add(struct ring_summary *summary, const struct event_list *events, const u8 *record)
{
	if (record__type(record) != PERF_RECORD_SAMPLE) {
		record_counts__add(&summary->counts, record);
		return;
	}

	u64 time = load_u64(record + events->common_time_offset);

	summary->counts.by_type[PERF_RECORD_SAMPLE]++;
	summary->first_time = summary->first_time ? MIN(summary->first_time, time) : time;
	summary->last_time = MAX(summary->last_time, time);
}

/* Adds `more`, and empties it. */
void ring_summary__move(struct ring_summary *summary, struct ring_summary *more);

struct capture {
	struct recording recording;
	struct session session;
	VECTOR(struct capture_cpu) cpus;
	struct backup_events backups;
	struct watchdog *watchdog; /* each thread that reads the rings registers with it */
	bool has_ring_size_option; /* the command has -m */
	bool has_overflowed_queue; /* the rings were left unread because the analysis was too far behind */
	bool unwinds;		   /* its copied stacks, rather than store them */
	_Atomic bool must_stop;	   /* any thread may ask for that */

	struct live_files *files;    /* NULL unless the settings want them */
	struct ring_summary summary; /* of what has been consumed */
	u64 nr_wakeups;

	/* Private. */
	struct module_watch *module_watch; /* NULL unless the kernel is sampled */
	bool tracks_files;		   /* false if no sample can have an address in a mapped file */
	VECTOR(struct ring *) rings;	   /* those of `cpus` that have counters */
	struct spillers *spillers;	   /* NULL unless the rings have spills */
	VECTOR(struct pollfd) watched;
	_Atomic u64 poll_timeout_ns; /* how long the next wait may take */
	_Atomic u64 new_file_time;
};

MUST_CHECK struct error *capture__open(const struct capture_settings *settings, struct capture **result);
void capture__free(struct capture *capture);
DEFINE_CLEANUP(capture)

static inline bool capture__has_backups(const struct capture *capture)
{
	return capture->backups.primaries.count > 0;
}

static inline bool capture__uses_callchain_ring(const struct capture *capture, const struct event *event)
{
	return capture__has_backups(capture) && event__has(event, PERF_SAMPLE_CALLCHAIN);
}

/* The index in `capture->cpus` of the CPU numbered `cpu`, which must be one of them. */
size_t capture__get_cpu_index(const struct capture *capture, s32 cpu);

/* Starts the events and the command, and adds records for what already existed to `initial`. */
MUST_CHECK struct error *capture__start(struct capture *capture, struct buffer *initial);
/* Adds to `out` the mappings of the modules that were loaded since the last call. Call it before reading the rings. */
void capture__add_new_modules(struct capture *capture, struct buffer *out);

/*
 * Waits until it is time to read the rings, the capture is over, or `other_fd`, which may be -1, is readable. Returns
 * whether it is.
 */
bool capture__wait(struct capture *capture, int other_fd);
/* As ring__peek(). It also preserves the files that the records map, and stamps their mappings. */
struct ring_contents capture__peek(struct capture *capture, struct ring *ring);
/* Adds the records to `summary`, and gives their space back. The events must have been prepared. */
void capture__consume(struct capture *capture, struct ring *ring, const struct ring_contents *contents,
		      struct ring_summary *summary);
