#include "util/pipeline/pipeline.h"

#include "util/base/notice.h"
#include "util/object/object-loader.h"
#include "util/pipeline/windower.h"

/* In records. */
#define LARGE_SLICE 2048
#define SMALL_SLICE 256
#define LEAST_SLICE 8

enum {
	TASK_COMMIT,
	TASK_READ,
	TASK_FIRST_SLICE
};

struct stage {
	struct window window;
	bool is_filled;
};

struct worker {
	_Alignas(CACHE_LINE) keyed_vector records;
	keyed_vector scratch;
	struct unwinder unwinder;
	struct stack_counts stacks;
	u64 nr_strays;
};

struct pipeline {
	struct recording *recording;
	struct sink *sink;
	struct pool *pool;
	struct worker *workers;
	struct windower windower;
	struct stage stages[3];
	struct stage *next, *current, *previous;
	struct buffer output_sets[2][WINDOW_MAX_SLICES];
	struct buffer *outputs, *previous_outputs;
	struct error *errors[WINDOW_MAX_SLICES];
	bool should_read, can_unwind;
	u64 processed_until;
	struct error *commit_error;
};

static enum scan_order choose_order(const struct sink *sink, const struct event_list *events)
{
	if (sink->needs_file_order)
		return SCAN_WITH_ROUNDS;
	for_each_item(event, events) {
		/* Side-band records that have no time can only be placed among the samples by arrival. */
		if (!event__has(*event, PERF_SAMPLE_TIME) || (sink->machine && !(*event)->attr.sample_id_all))
			return SCAN_BY_ARRIVAL;
	}
	return SCAN_BY_TIME;
}

struct pipeline *pipeline__new(struct source *source, struct recording *recording, struct sink *sink, struct pool *pool)
{
	struct pipeline *pipeline = NEW(struct pipeline);

	pipeline->recording = recording;
	pipeline->sink = sink;
	pipeline->pool = pool;
	pipeline->workers = NEW_ARRAY(struct worker, pool__size(pool));
	for (u32 i = 0; i < pool__size(pool); i++)
		pipeline->can_unwind =
			unwinder__init(&pipeline->workers[i].unwinder, recording__string(recording, FEATURE_ARCH));
	pipeline->next = &pipeline->stages[0];
	pipeline->current = &pipeline->stages[1];
	pipeline->previous = &pipeline->stages[2];
	pipeline->outputs = pipeline->output_sets[0];
	pipeline->previous_outputs = pipeline->output_sets[1];
	pipeline->windower.min_slice_records = sink->is_quick ? LARGE_SLICE / 2 : LEAST_SLICE;
	pipeline->windower.max_slice_records = sink->has_large_output ? SMALL_SLICE : LARGE_SLICE;
	scanner__init(&pipeline->windower.scanner, source, &recording->events, choose_order(sink, &recording->events),
		      pool);
	return pipeline;
}

static void process_slice(struct pipeline *pipeline, size_t index, u32 worker_index)
{
	struct worker *worker = &pipeline->workers[worker_index];
	struct stage *stage = pipeline->current;
	/* A copy, because the buffers of neighbouring slices share a cache line. */
	struct buffer output = pipeline->outputs[index];

	window__gather(&stage->window, index, &worker->records);
	if (pipeline->sink->needs_order)
		keyed__sort(&worker->records, &worker->scratch);
	struct slice slice = { .records = worker->records.items,
			       .count = worker->records.count,
			       .events = &pipeline->recording->events,
			       .worker = worker_index,
			       .unwinder = &worker->unwinder,
			       .output = &output };

	output.count = 0;
	pipeline->errors[index] = pipeline->sink->process(pipeline->sink, &slice);
	pipeline->outputs[index] = output;
	worker->nr_strays += slice.nr_strays;
	stack_counts__add(&worker->stacks, &slice.stacks);
}

static void read_window(struct pipeline *pipeline, struct stage *stage)
{
	if (!pipeline->should_read)
		return;
	pipeline->should_read = !windower__next(&pipeline->windower, &stage->window);
	stage->is_filled = true;
}

static void run_task(void *context, size_t task, u32 worker)
{
	struct pipeline *pipeline = context;
	struct stage *previous = pipeline->previous;
	struct sink *sink = pipeline->sink;
	size_t first_fetch = TASK_FIRST_SLICE + pipeline->current->window.slice_ends.count;

	if (task >= first_fetch) {
		scanner__fetch(&pipeline->windower.scanner, task - first_fetch, worker);
	} else if (task >= TASK_FIRST_SLICE) {
		process_slice(pipeline, task - TASK_FIRST_SLICE, worker);
	} else if (task == TASK_READ && !scanner__uses_pool(&pipeline->windower.scanner)) {
		read_window(pipeline, pipeline->next);
	} else if (task == TASK_COMMIT && previous->is_filled) {
		pipeline->commit_error =
			sink->commit(sink, pipeline->previous_outputs, previous->window.slice_ends.count);
	}
}

static struct error *apply_sideband(struct pipeline *pipeline)
{
	const struct window *window = &pipeline->current->window;
	struct machine *machine = pipeline->sink->machine;

	if (machine)
		machine__forget_before(machine, pipeline->processed_until);
	if (machine && pipeline->windower.scanner.source->is_live) {
		machine__forget_exited(machine);
		jit__catch_up(&machine->objects);
	}
	for_each_item(item, &window->sideband) {
		if (!machine__is_changed_by(record__type(item->pointer)))
			recording__update(pipeline->recording, item->pointer);
		else if (machine)
			TRY(machine__apply(machine, item->pointer, item->key));
		if (record__type(item->pointer) == RECORD_EVENT_UPDATE && pipeline->sink->learn_names)
			pipeline->sink->learn_names(pipeline->sink, &pipeline->recording->events);
	}
	for_each_item(run, &window->runs)
		pipeline->processed_until = MAX(pipeline->processed_until, run->records[run->count - 1].key);
	return NULL;
}

static void retire(struct pipeline *pipeline, struct stage *stage)
{
	windower__recycle(&pipeline->windower, &stage->window);
	stage->is_filled = false;
}

static struct error *take_turn(struct pipeline *pipeline)
{
	struct stage *current = pipeline->current, *previous = pipeline->previous;
	struct machine *machine = pipeline->sink->machine;
	struct buffer *outputs = pipeline->outputs;
	size_t nr_slices = current->window.slice_ends.count;
	struct error *damage = apply_sideband(pipeline);

	if (!damage)
		pool__run(pipeline->pool,
			  TASK_FIRST_SLICE + nr_slices + scanner__plan_fetch(&pipeline->windower.scanner), run_task,
			  pipeline);
	for (size_t i = 0; i < nr_slices; i++)
		damage = error__first(damage, TAKE(pipeline->errors[i]));
	if (machine && !machine->objects.sources.live)
		object_loader__start(&machine->objects);
	retire(pipeline, previous);
	if (!pipeline->sink->commit)
		retire(pipeline, current);
	pipeline->previous = current;
	pipeline->current = pipeline->next;
	pipeline->next = previous;
	pipeline->outputs = pipeline->previous_outputs;
	pipeline->previous_outputs = outputs;
	return error__first(TAKE(pipeline->commit_error), error__prefix(damage, "%s", pipeline->recording->name));
}

struct error *pipeline__run(struct pipeline *pipeline)
{
	struct scanner *scanner = &pipeline->windower.scanner;

	pipeline->should_read = true;
	do {
		if (scanner__uses_pool(scanner))
			read_window(pipeline, pipeline->current);
		TRY(take_turn(pipeline));
		if (!scanner->source->is_live)
			notice__progress(scanner->nr_bytes, scanner->source->total_size);
	} while (pipeline->should_read || pipeline->current->is_filled || pipeline->previous->is_filled);
	scanner__trim(scanner);
	return NULL;
}

struct error *pipeline__check_input(struct pipeline *pipeline)
{
	struct stack_counts stacks = pipeline__stack_counts(pipeline);
	u64 nr_strays = 0;

	stack_counts__report(&stacks);
	if (!pipeline->can_unwind && stacks.all &&
	    event_list__any_has(&pipeline->recording->events, PERF_SAMPLE_STACK_USER))
		notice__post(NOTICE_WARNING,
			     "%s is not from x86 or AArch64, so the stacks copied into it are not unwound",
			     pipeline->recording->name);
	if (pipeline__counts(pipeline)->by_type[RECORD_AUXTRACE])
		notice__post(NOTICE_WARNING, "skipped the AUX data (a hardware trace) in %s: only its samples are read",
			     pipeline->recording->name);
	for (u32 i = 0; i < pool__size(pipeline->pool); i++)
		nr_strays += pipeline->workers[i].nr_strays;
	if (nr_strays)
		notice__post(NOTICE_LOSS, "left out %" PRIu64 " samples of events that %s does not describe", nr_strays,
			     pipeline->recording->name);
	return error__prefix(TAKE(pipeline->windower.error), "%s", pipeline->recording->name);
}

const struct record_counts *pipeline__counts(const struct pipeline *pipeline)
{
	return &pipeline->windower.scanner.counts;
}

struct stack_counts pipeline__stack_counts(const struct pipeline *pipeline)
{
	struct stack_counts sum = { 0 };

	for (u32 i = 0; i < pool__size(pipeline->pool); i++)
		stack_counts__add(&sum, &pipeline->workers[i].stacks);
	return sum;
}

void pipeline__free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	for (struct stage *stage = pipeline->stages; stage < pipeline->stages + ARRAY_SIZE(pipeline->stages); stage++) {
		retire(pipeline, stage);
		vector__free(&stage->window.runs);
		vector__free(&stage->window.slice_ends);
		vector__free(&stage->window.sideband);
	}
	for (size_t i = 0; i < WINDOW_MAX_SLICES; i++) {
		buffer__free(&pipeline->outputs[i]);
		buffer__free(&pipeline->previous_outputs[i]);
	}
	for (u32 i = 0; i < pool__size(pipeline->pool); i++) {
		vector__free(&pipeline->workers[i].records);
		vector__free(&pipeline->workers[i].scratch);
		unwinder__free(&pipeline->workers[i].unwinder);
	}
	windower__free(&pipeline->windower);
	free(pipeline->workers);
	free(pipeline);
}
