/*
 * perf's syntax for -e. Words that stand for an event on each of several PMUs give one event for each, and a group of
 * such words gives one group for each kind of core.
 */
#pragma once

#include "util/event/event.h"

/* Adds the events. An error points into the text. */
MUST_CHECK struct error *event_syntax__parse(const char *text, struct event_list *events);
