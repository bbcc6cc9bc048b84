/* Turns settings into the events that serve them. */
#pragma once

#include "util/capture/target.h"
#include "util/event/event.h"

/* For sampling. */
MUST_CHECK struct error *attributes__build(const struct capture_settings *settings, const struct target *target,
					   struct event_list *events);
/* For counting the events that are already in the list. */
MUST_CHECK struct error *attributes__complete(const struct capture_settings *settings, const struct target *target,
					      struct event_list *events);
