/*
 * From Ice Lake on, Intel's topdown-* events are fields of one register that is read with the slots counter. The
 * kernel accepts them only in a group whose leader is `slots`.
 */
#pragma once

#include "util/event/event.h"
#include "util/sys/pmu.h"

/* Sets `event->request.needs_slots_leader` if `event`, whose config is final, is such a field of `pmu`. */
void topdown__mark_metric_event(struct event *event, const struct pmu *pmu);
/* Moves the marked events into groups that slots leads. Where the user gave no slots event, adds an internal one. */
void topdown__group_events(struct event_list *events);
