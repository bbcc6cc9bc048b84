/* Turns records from a machine of the other byte order into this one's, in place. */
#pragma once

#include "util/event/event.h"

void byte_swap__header(u8 *record);
/* After the header. Raw tracepoint data and copied stacks stay as they are. */
void byte_swap__body(const struct event_list *events, u8 *record);

void byte_swap__attr(struct perf_event_attr *attr);
