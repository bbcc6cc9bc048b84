/* The call graph of a hist entry. Only the branches that will be shown are ever built. */
#pragma once

#include "util/base/options.h"
#include "util/hist/hists.h"

enum graph_style {
	GRAPH_NONE,
	GRAPH_ABSOLUTE,
	GRAPH_FRACTAL,
	GRAPH_FLAT,
	GRAPH_FOLDED
};
enum graph_order {
	GRAPH_ORDER_DEFAULT,
	GRAPH_CALLER_FIRST,
	GRAPH_CALLEE_FIRST
};
enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT
};

enum graph_key {
	GRAPH_BY_FUNCTION,
	GRAPH_BY_LINE,
	GRAPH_BY_ADDRESS
};

struct graph_settings {
	enum graph_style style;
	enum graph_order order;
	enum graph_value value;
	enum graph_key key;
	double threshold; /* in percent */
	u32 print_limit;  /* branches under one node; 0 for all */
	bool was_given;
};

#define GRAPH_SETTINGS_DEFAULT                                                                                         \
	{                                                                                                              \
		.style = GRAPH_ABSOLUTE, .threshold = 0.5                                                              \
	}

#define GRAPH_WORDS "graph fractal flat folded none caller callee function srcline address percent period count"
#define GRAPH_HELP                                                                                                     \
	"how to show call graphs, as any of: graph|fractal|flat|folded|none, a threshold in percent, a limit of branches, caller|callee, function|srcline|address, percent|period|count (default: graph,0.5)"

/* Parses "STYLE,THRESHOLD[,LIMIT],ORDER,KEY,VALUE", in any order and with any left out. */
MUST_CHECK struct error *graph_settings__parse(struct graph_settings *settings, const char *text);

#define END_OF_CHAIN UINT32_MAX

struct graph_path {
	size_t next; /* in `frames`, where each chain ends with END_OF_CHAIN */
	u64 period, samples;
};

struct entry_paths {
	u32 key; /* the entry's index */
	VECTOR(struct graph_path) paths;
};

/* The call chains that count in each entry of one table's first event. A zeroed one has none. */
struct graph_paths {
	VECTOR(u32) frames; /* places */
	TABLE(struct entry_paths) by_entry;
};

/* NULL for an entry with no graph. */
static inline struct entry_paths *graph_paths__of(const struct graph_paths *paths, u32 entry)
{
	return table__find(&paths->by_entry, &entry);
}

struct path_choice {
	u32 table;
	enum graph_key key;
	u64 least_period;      /* entries with less get none */
	const bool *is_wanted; /* by entry; NULL for all */
	bool starts_at_row;    /* in the caller's order, also for a row's own samples, which perf shows from the root */
};

void graph_paths__collect(struct graph_paths *paths, struct hists *hists, const struct profile *profile,
			  const struct path_choice *choice);
void graph_paths__free(struct graph_paths *paths);

/* A run of frames in which no chain branches off or ends. */
struct graph_node {
	const u32 *places;
	u32 nr_places;
	u64 period, samples;		      /* of the chains that pass through it or end in it */
	u64 self_period, self_samples;	      /* of those that end in it */
	struct graph_node *parent, *children; /* the largest first */
	size_t nr_children;
};

/* Returns the root, which has no places. Uses up the entry's paths; different entries may be built at once. */
struct graph_node *call_graph__build(const struct graph_paths *paths, struct entry_paths *entry,
				     const struct profile *profile, const struct graph_settings *settings,
				     u64 least_period, struct arena *arena);
