/* Symbols for the recorded kernel and its modules, from a kallsyms or a vmlinux that describes them. */
#pragma once

#include "util/object/object.h"

typedef VECTOR(struct object *) object_list;

/* By build id, or where the recording has none, by release. */
bool kernel_symbols__is_running_kernel(const struct object_store *store);

/* Symbols are moved to where the kernel and each module lay in the recording. */
void kernel_symbols__load(const struct object_store *store, const object_list *objects);
