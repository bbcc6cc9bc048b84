/* A flame graph in the terminal, with its root at the top. */
#pragma once

#include "ui/hist-view.h"
#include "ui/tui/tui.h"

struct view *flame_view__new(struct hist_view *hists, const struct event *event);
