/* The interactive `sched top`. */
#pragma once

#include "ui/sched/latency.h"

/* The analysis must have been started, with the view's tracker. */
MUST_CHECK struct error *latency_browser__show(struct latency_view *latency, struct sched_input *input,
					       const struct refresh_options *refresh);
