#include "util/pipeline/lookahead.h"

static void survey(struct lookahead *lookahead, const struct scanner *main)
{
	/* What is wrong with the file's end is for the main scanner to say. */
	struct source quiet = *main->source;
	struct source *twin = quiet.open_twin ? quiet.open_twin(main->source) : NULL;
	CLEANUP(scanner__free) struct scanner scanner;

	quiet.may_end_midway = true;
	scanner__init(&scanner, twin ? twin : &quiet, main->events, SCAN_BY_TIME, main->pool);
	for (bool is_sound = twin || quiet.read_at; is_sound && scanner.state == SOURCE_FLOWING;) {
		is_sound = error__succeeded(scanner__read_block(&scanner));
		vector__push(&lookahead->steps, (struct lookahead_step){ scanner.nr_bytes, scanner.held->oldest });
		scanner.runs.count = scanner.sideband.count = 0;
		scanner__recycle(&scanner, TAKE(scanner.held));
	}
	if (twin)
		twin->close_twin(twin);
	for (size_t i = lookahead->steps.count; i > 1; i--)
		lookahead->steps.items[i - 2].oldest =
			MIN(lookahead->steps.items[i - 2].oldest, lookahead->steps.items[i - 1].oldest);
}

void lookahead__advise(struct lookahead *lookahead, struct scanner *scanner)
{
	if (!lookahead->was_tried)
		survey(lookahead, scanner);
	lookahead->was_tried = true;

	size_t next =
		PARTITION_POINT(lookahead->steps.count, at, lookahead->steps.items[at].offset <= scanner->nr_bytes);

	if (next < lookahead->steps.count)
		scanner->watermark =
			MAX(scanner->watermark, MIN(lookahead->steps.items[next].oldest - 1, scanner->newest));
}
