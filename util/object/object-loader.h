/* Reads the symbols and the DWARF of objects: at the first question, or ahead of it on the pool. */
#pragma once

#include "util/object/object.h"

enum {
	WANTS_SYMBOLS = 1 << 0,
	WANTS_SOURCE = 1 << 1
};

/* Any thread may say that an address will be asked about. */
void object_loader__want(struct object_store *store, u32 id, u64 address, unsigned int wants);
/* For the thread that runs the pool. Unless the store is live, it may gain objects while the wanted ones are read. */
void object_loader__start(struct object_store *store);
/* The same, but returns when they have been read. */
void object_loader__finish(struct object_store *store);

/* Whether asking for a wanted symbol would mean reading or waiting. */
static inline bool object__awaits_symbols(const struct object *object)
{
	return (object->wants & WANTS_SYMBOLS) && !object->symbols_once.is_done;
}

/* The first thread to call one of these reads, and the others wait. The second gives NULL if there is no DWARF. */
void object_loader__symbols(const struct object_store *store, struct object *object);
struct debug_info *object_loader__debug_info(const struct object_store *store, struct object *object);
/*
 * Returns the object that holds the symbols, unwind rules and DWARF for `object`: its first alias if that has the same
 * file, and otherwise `object` itself. Thread-safe.
 */
struct object *object_loader__find_owner(const struct object_store *store, struct object *object);
