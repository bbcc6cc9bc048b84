#include "util/record/transcriber.h"

#include "util/pipeline/analysis.h"
#include "util/pipeline/windower.h"

struct transcriber {
	struct sink sink;
	struct spool *spool;
};

static struct error *process(struct sink *sink, struct slice *slice)
{
	struct resolver resolver = resolver__start(sink->machine);

	for (const struct keyed *item = slice->records; item < slice->records + slice->count; item++) {
		const struct event *event;
		struct sample sample, unwound;

		TRY(slice__decode(slice, item->pointer, &event, &sample));
		if (!event || !sample.user_state) {
			buffer__add(slice->output, item->pointer, record__size(item->pointer));
			continue;
		}
		unwound = sample;
		resolver__enter(&resolver, sample.pid, sample.tid, item->key);
		slice__unwind(slice, &resolver, event, &unwound);
		sample__add_unwound(&sample, &unwound, item->pointer, slice->output);
	}
	return NULL;
}

static struct error *commit(struct sink *sink, const struct buffer *outputs, size_t nr_outputs)
{
	struct spool *spool = CONTAINER_OF(sink, struct transcriber, sink)->spool;
	struct iovec parts[WINDOW_MAX_SLICES];

	for (size_t i = 0; i < nr_outputs; i++)
		parts[i] = (struct iovec){ .iov_base = outputs[i].items, .iov_len = outputs[i].count };
	TRY(spool__write(spool, parts, (int)nr_outputs));
	return spool__end_round(spool);
}

struct error *transcriber__run(struct capture *capture, struct spool *spool, struct stack_counts *stacks)
{
	struct transcriber transcriber = { .sink = { .needs_order = true, .process = process, .commit = commit },
					   .spool = spool };
	AUTO_ANALYSIS(analysis);

	TRY(analysis__borrow(&analysis, &(struct analysis_options){ 0 }, capture));
	transcriber.sink.machine = analysis.machine;
	TRY(analysis__start(&analysis, &transcriber.sink));
	TRY(spool__publish(spool));
	while (analysis.live.source.state != SOURCE_ENDED) {
		analysis.live.deadline = clock__now() + CAPTURE_FLUSH_INTERVAL;
		analysis.live.input_fd = capture->session.dump_fd;
		TRY(pipeline__run(analysis.pipeline));
		machine__evict_objects(analysis.machine, NULL);
		if (machine__needs_name_compaction(analysis.machine))
			machine__compact_names(analysis.machine, NULL);
		if (analysis.live.source.state != SOURCE_ENDED)
			TRY(spool__tend(spool, analysis.live.has_input && spool__take_request(spool)));
	}
	*stacks = pipeline__stack_counts(analysis.pipeline);
	return NULL;
}
