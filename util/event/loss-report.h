/* Tells the user which samples are missing, by cause, with only the advice that can help. */
#pragma once

#include "util/event/event.h"

/* How the user can get larger ring buffers. */
enum ring_remedy {
	RING_REMEDY_OPTION,	      /* -m */
	RING_REMEDY_LOCK_LIMIT,	      /* a higher locked memory limit, and then -m */
	RING_REMEDY_LOCK_LIMIT_ALONE, /* the same, for a command that has no -m */
	RING_REMEDY_RECORD,	      /* this command has no -m, but `sched record` has */
	RING_REMEDY_NONE,	      /* larger rings would overflow too, because the analysis is too slow */
};

/* Posts a notice each for ring overflows, skipped timer ticks and throttling, if `counts` has any. */
void loss_report__post(const struct record_counts *counts, const struct event_list *events, enum ring_remedy remedy);
