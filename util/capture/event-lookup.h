/* Turns the words of one event into attributes, by whatever kind of name it has. */
#pragma once

#include "util/event/event.h"
#include "util/sys/pmu.h"

struct event_words {
	char *whole, *name, *modifiers;
	char *terms; /* or NULL */
	size_t column, terms_column;
	bool has_events; /* set by the parser, with `first_index` */
	u32 first_index; /* of the first event that was added for these words */
};

struct event_lookup {
	struct event_list *events;
	size_t core;	  /* which kind of core a generic event is for, on a hybrid machine */
	bool is_in_group; /* so only the events of one core PMU are added at a time */

	/* Private. */
	pmu_list pmus;
	bool has_read_pmus, has_used_core, has_added_core, has_matched;
};

/* Whether a name is whole without a colon. */
bool event_lookup__is_plain(const char *name);
/* Adds one event or more, with their terms but not their modifiers. */
MUST_CHECK struct error *event_lookup__add(struct event_lookup *lookup, const struct event_words *words);
/*
 * Binds the events from index `start` on, which are one group, to the CPUs of the current core type. Returns false, and
 * removes them, if the group's hardware events are all for other core types.
 */
bool event_lookup__bind_group(struct event_lookup *lookup, u32 start);
/* Whether what was added since the last call should be added again, for another kind of core. */
bool event_lookup__next_core(struct event_lookup *lookup);
void event_lookup__free(struct event_lookup *lookup);
