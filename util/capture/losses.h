/* Reads the kernel's counts of lost samples, and separates ring overflows from skipped timer ticks. */
#pragma once

#include "util/capture/capture.h"
#include "util/event/loss-report.h"

/*
 * Appends LOST_SAMPLES records with each counter's totals so far, each marked with its cause. A LOST record comes only
 * with the next record that fits, so the last overflow is known only from these totals. Any thread may call it.
 */
void losses__add_records(const struct capture *capture, struct buffer *out);
/* Adds the same totals to `counts`. */
void losses__add_counts(const struct capture *capture, struct record_counts *counts);
/* Posts the notices for `counts`, with advice that suits this capture. The reader must have stopped. */
void losses__report(const struct capture *capture, const struct record_counts *counts);
