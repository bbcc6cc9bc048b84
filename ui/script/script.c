#include "ui/script/script.h"

#include "ui/output.h"
#include "ui/script/line.h"
#include "util/base/text.h"
#include "util/event/counts.h"
#include "util/sched/task.h"

struct script_worker {
	_Alignas(CACHE_LINE) struct trace_printer *printer;
	struct name_cache names;
};

struct script {
	struct sink sink;
	const struct script_options *options;
	struct filter filter;
	bool filters_names;
	unsigned int *fields;
	struct tracepoint_field *common_pids; /* by event; zeroed for one that is not a tracepoint */
	VECTOR(char *) event_labels;
	struct script_worker *workers;
	u32 nr_workers;
};

static void free_labels(struct script *script)
{
	for_each_item(label, &script->event_labels)
		free(*label);
	vector__free(&script->event_labels);
}

static void script__free(struct script *script)
{
	for (u32 i = 0; i < script->nr_workers; i++) {
		trace_printer__free(script->workers[i].printer);
		name_cache__free(&script->workers[i].names);
	}
	free(script->workers);
	free_labels(script);
	free(script->fields);
	free(script->common_pids);
	filter__free(&script->filter);
}

static void label_events(struct sink *sink, const struct event_list *events)
{
	struct script *script = CONTAINER_OF(sink, struct script, sink);
	size_t width = 0;

	free_labels(script);
	for_each_item(event, events)
		width = MAX(width, strlen((*event)->logical->name));
	for_each_item(event, events) {
		AUTO_BUFFER(name);

		text__add_name(&name, (*event)->logical->name);
		vector__push(&script->event_labels, memory__format("%*s: ", (int)width, buffer__text(&name)));
	}
}

static bool selects_names(const struct script *script, struct resolver *resolver, const struct sample *sample,
			  struct buffer *comm)
{
	const struct object_store *objects = &resolver->machine->objects;
	struct location location = resolver__locate(resolver, sample->cpumode, sample->ip);

	comm->count = 0;
	machine__add_thread_name(resolver->machine, resolver->name, sample->tid, comm);
	if (!filter__selects_thread(&script->filter, sample->pid, sample->tid, buffer__text(comm)))
		return false;
	const struct symbol *symbol = script->filter.symbols.count ? object_store__find_symbol(objects, location.object,
											       location.address, false)
								   : NULL;

	return filter__selects_code(&script->filter, objects->items[location.object], symbol ? symbol->name : NULL);
}

static void add_other_record(const struct script *script, struct line_writer *writer, const struct event_list *events,
			     const struct keyed *item)
{
	u32 type = record__type(item->pointer);
	struct sample trailer;

	if (type == RECORD_FINISHED_ROUND)
		buffer__add_text(writer->out, "PERF_RECORD_FINISHED_ROUND\n");
	if (type >= sizeof(script->options->shown_records) * 8 || !(script->options->shown_records >> type & 1))
		return;
	const struct event *event = event_list__of_record(events, item->pointer);

	sample__parse_trailer(event, item->pointer, &trailer);
	if (id_set__selects(&script->filter.cpus, trailer.cpu))
		line__add_record(writer, event, &trailer, item);
}

static struct tracepoint_field *find_common_pids(const struct event_list *events)
{
	struct tracepoint_field *fields = NEW_ARRAY(struct tracepoint_field, events->count);

	for_each_item(event, events) {
		if ((*event)->tracepoint)
			fields[(*event)->index] = tracepoint__field((*event)->tracepoint, "common_pid");
	}
	return fields;
}

/* A sample has the tid 0 both in the idle task and outside the recorder's pid namespace. `common_pid` is global. */
static ALWAYS_INLINE void identify_external_task(const struct tracepoint_field *common_pid, struct sample *sample)
{
	if (!sample->raw || tracepoint_field__end(common_pid) > sample->raw_size)
		return;

	s32 global_tid = (s32)tracepoint_field__number(common_pid, sample->raw);

	if (global_tid)
		sample->pid = sample->tid = task__make_external_tid(global_tid);
}

static struct error *format_slice(struct sink *sink, struct slice *slice)
{
	const struct script *script = CONTAINER_OF(sink, struct script, sink);
	struct line_writer writer = { .options = script->options,
				      .fields = script->fields,
				      .event_labels = script->event_labels.items,
				      .resolver = resolver__start(sink->machine),
				      .printer = script->workers[slice->worker].printer,
				      .names = &script->workers[slice->worker].names,
				      .out = slice->output };
	AUTO_BUFFER(scratch);

	for (const struct keyed *item = slice->records; item < slice->records + slice->count; item++) {
		const struct event *event;
		struct sample sample;

		slice__prefetch(slice, item);
		TRY(slice__decode(slice, item->pointer, &event, &sample));
		if (!event) {
			add_other_record(script, &writer, slice->events, item);
			continue;
		}
		if (sample.tid == 0)
			identify_external_task(&script->common_pids[event->index], &sample);
		resolver__enter(&writer.resolver, sample.pid, sample.tid, item->key);
		if (!filter__selects_moment(&script->filter, &sample) ||
		    (script->filters_names && !selects_names(script, &writer.resolver, &sample, &scratch)))
			continue;
		if (line__shows_callchain(&writer, event))
			slice__unwind(slice, &writer.resolver, event, &sample);
		for (struct count_walk walk = counts__start(slice->events, event, &sample); counts__next(&walk);) {
			sample.period = walk.period;
			line__add_sample(&writer, event, walk.event, &sample, item->pointer);
		}
	}
	return NULL;
}

static struct error *write_slices(struct sink *sink, const struct buffer *outputs, size_t nr_outputs)
{
	for (size_t i = 0; i < nr_outputs; i++)
		TRY(output__write(outputs[i].items, outputs[i].count));
	return NULL;
}

struct error *script__run(struct analysis *analysis, const struct script_options *options)
{
	const struct recording *recording = analysis->recording;
	CLEANUP(script__free) struct script script = {
		.sink = { .needs_order = true,
			  .has_large_output = true,
			  .needs_file_order = options->shows_rounds,
			  .machine = analysis->machine,
			  .learn_names = label_events,
			  .process = format_slice,
			  .commit = write_slices },
		.options = options,
		.workers = NEW_ARRAY(struct script_worker, pool__size(analysis->pool)),
		.nr_workers = pool__size(analysis->pool),
		.fields = NEW_ARRAY(unsigned int, recording->events.count),
		.common_pids = find_common_pids(&recording->events),
	};
	const struct filter *filter = &script.filter;

	TRY(filter__init(&script.filter, &options->filter, recording));
	script.filters_names = filter->comms.count || filter->dsos.count || filter->symbols.count ||
			       filter->pids.count || filter->tids.count;
	TRY(script_fields__resolve(&options->fields, &recording->events, !options->hides_callchains, script.fields));
	label_events(&script.sink, &recording->events);
	for (size_t i = 0; i < recording->events.count; i++) {
		if (script.fields[i] & (FIELD_SRCLINE | FIELD_SRCFILE))
			object_store__start_reading_lines(&analysis->machine->objects);
	}
	for (u32 i = 0; i < script.nr_workers; i++)
		script.workers[i].printer =
			trace_printer__new(recording->tracepoints, machine__find_kernel_function, script.sink.machine);
	TRY(analysis__run(analysis, &script.sink));
	object_store__report_problems(&script.sink.machine->objects);
	return NULL;
}
