/* An event's attributes as text, as `evlist -v` and --header show them. */
#pragma once

#include "util/event/event.h"

/* Adds ", NAME<equals>VALUE" for each attribute that is not 0. */
void attr_text__add(const struct event *event, const char *equals, struct buffer *out);
