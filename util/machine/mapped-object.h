/* Works out which object an MMAP record maps, by perf's conventions for their paths. */
#pragma once

#include "util/machine/machine.h"

/* Each fills in the mapping's range, bias and object. The second returns false for a record to pass over. */
void mapped_object__in_process(struct machine *machine, const struct mmap_record *mmap, struct mapping *mapping);
bool mapped_object__in_kernel(struct machine *machine, const struct mmap_record *mmap, struct mapping *mapping);
