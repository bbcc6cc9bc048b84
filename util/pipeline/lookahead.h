/* A watermark for a file that has no rounds, from reading all of it once more. */
#pragma once

#include "util/pipeline/scanner.h"

struct lookahead_step {
	u64 offset; /* in the stream, at the end of a block */
	u64 oldest; /* of the records in that block and all later ones */
};

struct lookahead {
	bool was_tried;
	VECTOR(struct lookahead_step) steps;
};

/* Raises the scanner's watermark to just before the oldest record that it has yet to read. A pipe's stays. */
void lookahead__advise(struct lookahead *lookahead, struct scanner *scanner);
