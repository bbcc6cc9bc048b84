/*
 * The serial pass over a source. It joins the blocks' lists of records, looks only at those that are not plain samples,
 * and follows the watermark: FINISHED_ROUND releases what is no newer than the newest record seen at the round before.
 */
#pragma once

#include "util/base/pool.h"
#include "util/event/event.h"
#include "util/event/source.h"
#include "util/pipeline/block.h"
#include "util/pipeline/window.h"

enum scan_order {
	SCAN_BY_TIME,
	SCAN_BY_ARRIVAL,  /* a record's key is its place in the stream, which the machine takes for its time */
	SCAN_WITH_ROUNDS, /* the same, and FINISHED_ROUND is listed too */
};

struct scanner {
	struct source *source;
	const struct event_list *events;

	/* What has been read and not yet handed on. */
	struct block *held;
	run_list runs;
	keyed_vector sideband;

	enum source_state state;
	u64 watermark;
	u64 nr_bytes; /* read so far */
	struct record_counts counts;

	/* Private. */
	struct pool *pool;
	VECTOR(struct block *) ahead; /* read and listed, and yet to be scanned */
	size_t first_to_fetch;
	struct block *free_blocks;
	struct buffer partial; /* the start of a record whose end is yet to be read */
	u64 to_skip;
	u64 newest, newest_at_last_round;
	enum scan_order order;
	bool has_packed_records;
};

void scanner__init(struct scanner *scanner, struct source *source, const struct event_list *events,
		   enum scan_order order, struct pool *pool);
void scanner__free(struct scanner *scanner);

/* Whether scanner__read_block may need the whole pool, and so cannot be one of its tasks. */
static inline bool scanner__uses_pool(const struct scanner *scanner)
{
	return scanner->source->read_at;
}

/* To read ahead beside other work: returns a number of tasks, which must all run before the scanner is used again. */
size_t scanner__plan_fetch(struct scanner *scanner);
pool_task scanner__fetch;

MUST_CHECK struct error *scanner__read_block(struct scanner *scanner);

/* Frees the blocks that are not in use. */
void scanner__trim(struct scanner *scanner);

/* Takes back a list of blocks. */
void scanner__recycle(struct scanner *scanner, struct block *blocks);
