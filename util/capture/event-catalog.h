/* The names that -e takes on this machine. */
#pragma once

#include "util/base/buffer.h"
#include "util/base/error.h"

enum catalog_kind {
	CATALOG_HARDWARE,
	CATALOG_SOFTWARE,
	CATALOG_TOOL,
	CATALOG_CACHE,
	CATALOG_PMU,
	CATALOG_VENDOR,
	CATALOG_TRACEPOINT,
	NR_CATALOG_KINDS
};

/* Its strings last for the call. All but the name may be NULL. */
struct catalog_entry {
	enum catalog_kind kind;
	const char *name, *alias, *pmu, *description;
};

struct catalog_query {
	unsigned int kinds; /* a bit for each */
	bool skips_absent;  /* leaves out the generic events that this machine cannot count */
	void (*visit)(void *context, const struct catalog_entry *entry);
	void *context;
};

/* Fails only if tracepoints are wanted and cannot be listed, and then after visiting the rest. */
MUST_CHECK struct error *event_catalog__visit(const struct catalog_query *query);
/* Adds those that can be listed, each with a space after it. */
void event_catalog__add_names(struct buffer *names);
