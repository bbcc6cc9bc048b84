/* The places of a profile: functions, inlined functions, source lines, and addresses that have no name. */
#pragma once

#include "util/hist/fold.h"

struct place {
	/* An inlined function's address is that of its name. `link` stands for the line, if there is one. */
	struct code_address key;
	const struct symbol *symbol; /* of the real function, or NULL */
	/* These are interned in the caller's strings. */
	const char *name;	 /* or NULL */
	const char *line, *file; /* only if lines are needed */
	u32 function;		 /* the place that is the same but for its line; or its own index */
};
typedef TABLE(struct place) place_table;

static inline bool place__is_inlined(const struct place *place)
{
	return place->key.where & WHERE_IS_INLINED;
}

/* A new place has only its key and `function`. */
static ALWAYS_INLINE struct place *place_table__intern(place_table *places, const struct code_address *key)
{
	u32 count = places->count;
	struct place *place = table__intern(places, key);

	if (places->count > count)
		place->function = count;
	return place;
}

/* By content. */
int place__compare(const struct place *a, const struct place *b);

/* A distinct address whose source must be looked up. It stands for a real frame and those inlined into it. */
struct site {
	struct code_address key;
	const struct symbol *symbol;
	struct source_position position;
	u32 own_place; /* the real function, at the innermost line */
	u32 first_frame, nr_frames;
};

/* A zeroed one is empty. */
struct sites {
	TABLE(struct site) table;
	VECTOR(u32) frames; /* places; a site's outermost comes first */
};

/* Looks each site up, in parallel, and adds its places. */
void sites__resolve(struct sites *sites, const struct fold *fold, struct interner *strings, place_table *places);
void sites__free(struct sites *sites);
