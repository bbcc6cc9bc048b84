/*
 * Changes an event that perf_event_open refuses into one that serves the same purpose. No fallback overrides a
 * modifier that the user typed, except that cpu-clock, which replaces cycles with a warning, cannot be precise.
 */
#pragma once

#include "util/event/event.h"

/* Marks the events whose PMU needs a generic event without an extended type, as Arm's does in Linux 6.1. */
void fallback__detect_extended_types(struct event_list *events, const id_set *online_cpus);

/* Returns whether the errno `code` may be due to `exclude_guest`, and the user left that flag to prof. */
bool fallback__can_toggle_exclude_guest(const struct event *event, int code);
/* Restricts `event` to user space and adds :u to its name. Returns false, with no change, if that is not allowed. */
bool fallback__exclude_kernel(struct event *event);

/* Returns whether `event` is cycles, and failed with `code` on `tid` and `cpu` because no PMU can sample it there. */
bool fallback__needs_cpu_clock(const struct event_list *events, const struct event *event, int code, s32 tid, s32 cpu);
/* Replaces all instances of the cycles event `event` by one cpu-clock event. No descriptor may be open. */
void fallback__use_cpu_clock(struct event_list *events, const struct event *event, bool is_default_event);
