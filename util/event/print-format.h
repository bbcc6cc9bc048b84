/* Splits the "print fmt:" of a tracepoint into literal text and conversions with their arguments. */
#pragma once

#include "util/base/arena.h"
#include "util/event/tracepoint.h"

enum piece_kind {
	PIECE_NOTHING, /* after the last conversion */
	PIECE_SIGNED,
	PIECE_UNSIGNED,
	PIECE_HEX,
	PIECE_POINTER, /* libtraceevent would cut it to the size of its own */
	PIECE_TEXT,
	PIECE_COMPLEX, /* only libtraceevent can print it */
};

struct print_piece {
	const char *literal; /* comes before the conversion */
	size_t literal_size;
	enum piece_kind kind;

	/* A plain conversion. */
	struct tracepoint_field field;
	u32 bits; /* of the C type that it prints */
	u32 width;
	char fill;

	const char *source; /* a complex one, as a print format of its own */
};

typedef VECTOR(struct print_piece) print_piece_list;

/* A format that cannot be split becomes one complex piece. Strings are allocated in `arena`. */
void print_format__split(const struct tracepoint *tracepoint, const char *format, struct arena *arena,
			 print_piece_list *pieces);

/* Whether a piece's source has `name` as a word. */
bool print_format__mentions(const char *source, const char *name);
