/*
 * A piece of the input, and a list of its records. Each record's size leads to the next, which would make listing them
 * serial. So a worker guesses where a block's first record begins and lists from there, and the scanner takes that list
 * once it has itself arrived at the same place.
 */
#pragma once

#include "util/base/error.h"
#include "util/base/sort.h"

/* Small enough to be listed while it is still in the cache. */
#define BLOCK_SIZE ((size_t)256 << 10)
/* Every time is below this, so that it can stand for the end of all things. */
#define LATEST_TIME (UINT64_MAX - 1)

/* Plain samples in time order, whose keys are their times, or one other record, whose key is yet to be set. */
struct piece {
	u32 first, count; /* in the block's records */
	bool is_plain;
};

struct listing {
	const u8 *start, *end;
	size_t first_piece, end_of_pieces;
};

struct block {
	struct block *next;
	size_t size;
	struct error *error; /* from reading it */
	keyed_vector records;
	VECTOR(struct piece) pieces;
	struct listing guess; /* its start is NULL if there is none */
	u64 oldest, newest;   /* of its records; one with the time 0 is made up, and is never the oldest */

	/* For the start of a record that began in the block before. */
	_Alignas(u64) u8 headroom[UINT16_MAX + 1];
	u8 bytes[BLOCK_SIZE];
};

struct block *block__new(void);
void block__free(struct block *block);

/*
 * Lists the whole records that begin from `start` to just before `stop`, but none after one that has a payload.
 * `records` must have room for them. A plain sample has its time at `time_offset`; with 0, none is plain.
 */
struct listing block__list(struct block *block, const u8 *start, const u8 *stop, size_t time_offset);
void block__guess(struct block *block, size_t time_offset);
