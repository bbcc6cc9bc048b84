/* The keys of a view. */
#pragma once

#include "ui/tui/tui.h"

/* Each is as a view's `help`. The second is for a live feed, and may be NULL. */
struct view *help_view__new(const char *of_view, const char *of_feed);
