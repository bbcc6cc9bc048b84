/* Finds the events that count on only some core types of a hybrid CPU, and arranges for their correct scaling. */
#pragma once

#include "util/capture/target.h"
#include "util/event/event.h"

/*
 * Call once, after the events have been opened. Links the instances of each logical event, and sets `is_partial` and
 * `residency` in their requests. Returns whether it added internal events, so that the list must be opened again.
 */
bool hybrid__prepare_counting(struct event_list *events, const struct target *target);
