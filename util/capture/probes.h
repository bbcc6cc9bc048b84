/* Asks the kernel what it knows, by opening an event on this thread and closing it again. */
#pragma once

#include "util/event/event.h"

/* perf_event_open. Returns a descriptor, or minus an errno value. */
int probe__open(const struct perf_event_attr *attr, s32 tid, s32 cpu, int group_fd, unsigned long flags);

/* Opens `attr` alone and disabled, and closes it. Returns 0 or an errno value. */
int probe__try_open(const struct perf_event_attr *attr, s32 tid, s32 cpu);
/* Returns whether `attr` opens with either value of exclude_guest: some PMUs reject the flag, and some require it. */
bool probe__can_open(const struct perf_event_attr *attr, s32 tid, s32 cpu);

/* Whether an errno value says that the machine lacks an event, or that the user may not have it. */
bool probe__means_absence(int code);
bool probe__means_refusal(int code);
bool probe__is_absent(const struct perf_event_attr *attr);

/* Takes from all the events each attribute that is newer than the kernel. Returns whether there was one. */
bool probe__drop_new_attributes(struct event_list *events);
/* Adds what the kernel lacks, with commas between. */
void probe__add_missing_features(struct buffer *list);
