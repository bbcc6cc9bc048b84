/* The kernel modules that are loaded now. */
#pragma once

#include "util/base/vector.h"

struct module {
	char name[64];
	u64 start, size;
};

typedef VECTOR(struct module) module_list;

/*
 * Lists them by address, with ranges that do not overlap. A kernel without module support has none. Returns false, and
 * lists none, if the kernel hides their addresses.
 */
bool modules__list(module_list *modules);
/* `dso_name` is a module's name in brackets. Returns NULL if it is not in `modules`. */
const struct module *modules__find(const module_list *modules, const char *dso_name);
