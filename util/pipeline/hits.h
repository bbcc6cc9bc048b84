/* A sink that finds the distinct addresses which were sampled, in call chains and branches too. */
#pragma once

#include "util/pipeline/analysis.h"

struct hit {
	struct hit_key {
		u64 address;
		u32 object;
		u32 is_return;
	} key;
};
typedef TABLE(struct hit) hit_table;

/* Fills a zeroed table, in no certain order. The objects are those of the analysis's machine. */
MUST_CHECK struct error *hits__collect(struct analysis *analysis, hit_table *hits);

static inline void hit_table__free(hit_table *hits)
{
	table__free(hits);
}
