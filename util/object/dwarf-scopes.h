/*
 * The tree of a unit's functions and of the calls inlined into them. A scope's children are read when an address first
 * falls in it, so the cost follows what was sampled and not the size of the unit.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/arena.h"
#include "util/base/cursor.h"
#include "util/base/vector.h"
#include "util/object/source.h"

struct dwarf_scope;

/* What the units of one libdw handle share. A zeroed one reads no call sites. */
struct scope_reader {
	bool reads_lines;
	struct cursor shared_strings; /* of the file that dwz made */
	struct arena arena;
};

struct dwarf_scope *dwarf_scope__of_unit(struct scope_reader *reader, const Dwarf_Die *unit);
/* The innermost inlined call at an address, or NULL. */
const struct inline_call *dwarf_scope__find(struct scope_reader *reader, struct dwarf_scope *unit, u64 address);
