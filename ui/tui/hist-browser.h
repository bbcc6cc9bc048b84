/* The interactive table of `report` and `top`. */
#pragma once

#include "ui/annotate.h"
#include "ui/tui/tui.h"

/* `awaited` is a function to annotate as soon as it has samples, or NULL. The hists must keep instructions. */
struct view *hist_browser__new(struct hist_view *hists, const struct annotate_options *annotate, const char *awaited);
/* For a recording. The second starts in the annotation of the hottest function. */
MUST_CHECK struct error *hist_browser__show(struct hist_view *hists, const struct annotate_options *annotate);
MUST_CHECK struct error *hist_browser__show_annotations(struct hist_view *hists,
							const struct annotate_options *annotate);
