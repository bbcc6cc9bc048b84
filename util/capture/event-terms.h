/* The words between an event's slashes, and the letters after it. An error's column counts from the start of them. */
#pragma once

#include "util/event/event.h"
#include "util/sys/pmu.h"

/* `pmu` is NULL for an event that was not named by one. The event must have its type. */
MUST_CHECK struct error *event_terms__apply(struct event *event, const struct pmu *pmu, const char *terms);

MUST_CHECK struct error *event_modifiers__check(const char *letters);
bool event_modifiers__are_letters(const char *word);
/* Those of the event itself and of its group, which have been checked. */
void event_modifiers__apply(struct event *event, const char *own, const char *of_group);

/* The words of -j, such as "any_call,u", as bits of branch_sample_type. */
MUST_CHECK struct error *branch_filter__parse(const char *words, u64 *bits);
