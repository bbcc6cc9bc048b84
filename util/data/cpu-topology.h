/* Reads the CPU topology that a recording stores. */
#pragma once

#include "util/data/recording.h"

/* -1 if it is not known. */
s32 cpu_topology__socket(const struct recording *recording, s32 cpu);
/* 0 if it is not known. */
u32 cpu_topology__nr_cpus(const struct recording *recording);
/* The node that has a physical address, which is 0 if it is not known. -1 if that cannot be told. */
s32 cpu_topology__node_of_page(const struct recording *recording, u64 address);
/* The NUMA node of each of MAX_CPUS, or -1, for the caller to free. */
s32 *cpu_topology__list_nodes(const struct recording *recording);
