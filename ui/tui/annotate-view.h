/* A function's instructions, with the selected jump drawn. */
#pragma once

#include "ui/annotate.h"
#include "ui/tui/tui.h"

/* Shows it above the other views, at its hottest line. */
MUST_CHECK struct error *annotate_view__push(struct tui *tui, struct hist_view *hists,
					     const struct annotate_options *options, const struct hist_member *member,
					     u32 object, const struct symbol *symbol);
