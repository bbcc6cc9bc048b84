/* Rows of samples that have equal values of the sort keys: one table for each event or event group. */
#pragma once

#include <regex.h>

#include "util/hist/sort-key.h"

#define NO_ENTRY UINT32_MAX
#define MAX_SORT_KEYS 64

enum {
	MODE_KERNEL,
	MODE_USER,
	MODE_GUEST_KERNEL,
	MODE_GUEST_USER,
	NR_MODES
};

/* One event's part of a row. */
struct hist_stat {
	struct sums self;
	u64 children_period; /* self, and all that it calls */
	u64 mode_periods[NR_MODES];
};

struct hist_entry {
	const struct sort_value *values; /* for the keys up to `level` */
	struct hist_stat *stats;	 /* for each member of the group */
	const struct symbol *symbol;	 /* with `object`, of one of its samples; NULL if that had no name */
	u32 object;
	u32 level;	 /* the index of the last key; below that only in a hierarchy */
	u32 parent;	 /* in a hierarchy */
	u32 stack_depth; /* of the longest chain under it, to put callers above callees */
};

/* An empty value for a key below the entry's level. */
static inline const struct sort_value *hist_entry__value(const struct hist_entry *entry, u32 key)
{
	static const struct sort_value empty;

	return key <= entry->level ? &entry->values[key] : &empty;
}

struct hist_member {
	const struct event *event;
	struct sums all, selected; /* over every sample, and over those that the filter passes */
};

struct hist_table {
	VECTOR(struct hist_member) members;
	VECTOR(struct hist_entry) entries;

	/* Private. */
	VECTOR(u32) visits; /* by entry: the last that reached it */
	struct interner identities;
	struct arena stats;
};

enum grouping {
	GROUP_AS_RECORDED,
	GROUP_NONE,
	GROUP_ALL
};

struct hists_settings {
	sort_key_list keys;
	const struct filter *filter;
	enum grouping grouping;
	bool accumulates_children;
	bool is_hierarchy;
	bool is_caller_first;		      /* the order in which call chains are read */
	bool hides_unresolved, hides_orphans; /* samples with no symbol, and with no parent */
	const regex_t *parent_pattern;
};

struct hist_position {
	u32 table, member;
};

/* The entry for a place in a context. */
struct entry_memo {
	struct entry_memo_key {
		u32 context, place, parent;
	} key;
	u32 entry;
};

/* Most places occur in one context only, which is kept with the place. */
struct place_memo {
	u32 context_number; /* the index + 1 */
	u32 entry;
};

struct hists {
	struct hists_settings settings;
	struct sort_environment environment;
	VECTOR(struct hist_table) tables;
	struct hist_position *positions; /* by event */
	VECTOR(u32) chain;		 /* during a visit */

	/* Private. */
	TABLE(struct entry_memo) memos;
	struct place_memo *by_place;
	VECTOR(u8) parent_matches; /* by place */
	unsigned int needs;
	u32 visit;
};

/* What the samples must tell for these settings. */
unsigned int hists_settings__needs(const struct hists_settings *settings);

/* A zeroed struct hists may be freed. */
void hists__init(struct hists *hists, const struct hists_settings *settings,
		 const struct sort_environment *environment);
void hists__free(struct hists *hists);

/* By the filter's threads, and for a tally also by its sampled code. */
bool hists__selects_thread(struct hists *hists, const struct context_key *context);
bool hists__selects_tally(struct hists *hists, const struct profile *profile, const struct tally *tally);

/* Adds the profile's fresh sums. Afterwards a visit to any of its tallies adds no entry. */
void hists__absorb(struct hists *hists, const struct profile *profile);

/* Frees what only another absorption or a decay would need. The last profile can still be visited. */
void hists__seal(struct hists *hists);

/*
 * Calls `visit` for each entry that a tally counts in, with the part of `chain` that belongs in that entry's call
 * graph. The chain is the places of the stack, in the order of the settings.
 */
typedef void hists_visitor(void *context, struct hist_position position, u32 entry, const struct tally *tally,
			   u32 first_frame, bool is_self);
void hists__visit_tally(struct hists *hists, const struct profile *profile, const struct tally *tally,
			hists_visitor *visit, void *context);

/* Multiplies every sum by 7/8, or by 0, and drops the entries that reach zero. */
void hists__decay(struct hists *hists, bool to_zero);
