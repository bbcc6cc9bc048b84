/* This machine's CPUs, NUMA nodes and memory. */
#pragma once

#include "util/base/id-set.h"

struct numa_node {
	u32 id;
	u64 total_kb, free_kb;
	char *cpu_list; /* such as 0-3,8 */
	id_set cpus;
};

typedef VECTOR(struct numa_node) numa_node_list;

MUST_CHECK struct error *topology__online_cpus(id_set *cpus);

/* By id. Empty on a kernel without NUMA. */
void topology__list_nodes(numa_node_list *nodes);
void topology__free_nodes(numa_node_list *nodes);
/* Keeps the calling thread on the node's CPUs, as far as it may, and its new memory on the node. */
void numa_node__move_in(const struct numa_node *node);

/* Physical memory is numbered in blocks of this many bytes. 0 if the kernel does not say. */
u64 topology__block_size(void);
void numa_node__list_blocks(const struct numa_node *node, id_set *blocks);

/* The first line of cpuN/topology/NAME, for the caller to free, or NULL for an offline CPU. */
char *topology__read_cpu(s32 cpu, const char *name);
/* The same as a number, or -1. */
s32 topology__read_cpu_number(s32 cpu, const char *name);

/* In bytes. A 32-bit prof may run on a 64-bit kernel. */
size_t topology__kernel_word_size(void);
