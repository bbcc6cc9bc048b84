#include "ui/sched/map.h"

#include "ui/hist.h"
#include "ui/output.h"
#include "ui/sched/task-labels.h"
#include "util/base/text.h"
#include "util/data/cpu-topology.h"
#include "util/sched/tracker.h"

#define CELL_SIZE 4 /* a star or a space, two letters, and a space */
#define SECONDS_WIDTH 5
#define COLOR_OF_TASKS "\033[34m"
#define COLOR_OF_CPUS "\033[41m"

struct column {
	u32 cpu;
	bool is_colored;
};

struct map {
	struct task_observer observer;
	struct tracker tracker;
	const struct map_options *options;
	const struct filter *filter;
	id_set colored_tids, colored_cpus;
	bool has_color, has_shown_idle;
	task_labels labels; /* a label's number is that of its letters, from 1 */
	u32 nr_lettered;
	VECTOR(struct column) columns;
	VECTOR(u32) column_numbers; /* by CPU, from 1 */
	struct buffer cells, out;
	struct export export;
	struct error *error;
};

/* What a switch brings to a CPU. */
struct arrival {
	char letters[3];
	const char *name;
	s32 tid;
	bool is_new, is_followed;
};

static void map__free(struct map *map)
{
	tracker__free(&map->tracker);
	vector__free(&map->colored_tids);
	vector__free(&map->colored_cpus);
	task_labels__free(&map->labels);
	vector__free(&map->columns);
	vector__free(&map->column_numbers);
	buffer__free(&map->cells);
	buffer__free(&map->out);
	export__free(&map->export);
	error__free(map->error);
}

static void add_column(struct map *map, u32 cpu)
{
	vector__at(&map->column_numbers, cpu);
	if (!id_set__selects(&map->filter->cpus, (s32)cpu))
		return;
	vector__push(&map->columns, (struct column){ .cpu = cpu });
	map->column_numbers.items[cpu] = (u32)map->columns.count;
	buffer__fill(&map->cells, ' ', CELL_SIZE);
}

static bool is_followed(const struct map *map, const char *name)
{
	for_each_item(wanted, &map->filter->comms) {
		if (map->options->is_fuzzy ? strstr(name, *wanted) != NULL : text__equal(name, *wanted))
			return true;
	}
	return !map->filter->comms.count;
}

/* A0 to Z9 as in perf, and then on through the alphabet. A task is introduced again when its name changes. */
static struct arrival greet(struct map *map, const struct task *task)
{
	static const char seconds[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	const u32 nr_firsts = 'Z' - 'A' + 1;

	if (!task)
		return (struct arrival){ .letters = ". ",
					 .name = "swapper",
					 .is_followed = !map->filter->comms.count,
					 .is_new = !map->has_shown_idle };

	struct task_label *label = task_labels__find(&map->labels, task);
	struct arrival arrival = {
		.letters = "- ", .name = task_label__name(label), .tid = task->tid, .is_new = !label->text.count
	};

	arrival.is_followed = is_followed(map, arrival.name);
	if (!arrival.is_followed)
		return arrival;
	if (!label->number)
		label->number = ++map->nr_lettered;
	arrival.letters[0] = (char)('A' + (label->number - 1) % nr_firsts);
	arrival.letters[1] = seconds[(label->number - 1) / nr_firsts % strlen(seconds)];
	return arrival;
}

static void add_colored(struct buffer *out, const char *color, const char *text, size_t size)
{
	buffer__add_text(out, color ? color : "");
	buffer__add(out, text, size);
	buffer__add_text(out, color ? COLOR_RESET : "");
}

static void add_colored_cells(struct map *map)
{
	for_each_item(column, &map->columns) {
		const char *cell = map->cells.items + (column - map->columns.items) * CELL_SIZE;

		add_colored(&map->out, id_set__has(&map->colored_cpus, (s32)column->cpu) ? COLOR_OF_CPUS : NULL, cell,
			    1);
		add_colored(&map->out, column->is_colored ? COLOR_OF_TASKS : NULL, cell + 1, CELL_SIZE - 1);
	}
}

static void add_line(struct map *map, const struct arrival *arrival, const struct sched_event *event, bool is_colored,
		     bool is_new_cpu)
{
	struct buffer *out = &map->out;

	buffer__add_text(out, "  ");
	if (map->has_color)
		add_colored_cells(map);
	else
		buffer__add(out, map->cells.items, map->cells.count);
	buffer__add_text(out, "  ");
	buffer__add_time(out, event->time, SECONDS_WIDTH, false);
	buffer__add_text(out, " secs ");
	if (arrival->is_new && arrival->is_followed) {
		buffer__format(out, "%s%s => ", is_colored ? COLOR_OF_TASKS : "", arrival->letters);
		text__add_name(out, arrival->name);
		buffer__format(out, ":%d%s", arrival->tid, is_colored ? COLOR_RESET : "");
	}
	if (is_new_cpu)
		buffer__format(out, " (CPU %u)", event->cpu);
	buffer__add_char(out, '\n');
}

static void add_fields(struct map *map, const struct arrival *arrival, const struct sched_event *event)
{
	export__unsigned(&map->export, "time_ns", event->time);
	export__unsigned(&map->export, "cpu", event->cpu);
	export__text(&map->export, "comm", arrival->name);
	export__signed(&map->export, "tid", arrival->tid);
}

/* In a trace of selected tasks, no event tells when any other task, or idle, leaves a CPU. */
static void clear_unknown_cells(struct map *map)
{
	for_each_item(column, &map->columns) {
		if (column->cpu < map->tracker.cpus.count &&
		    !tracker__knows_current(&map->tracker, &map->tracker.cpus.items[column->cpu]))
			memset(map->cells.items + (column - map->columns.items) * CELL_SIZE, ' ', CELL_SIZE);
	}
}

static void switching(struct task_observer *observer, struct task *previous, struct task *next,
		      const struct sched_event *event)
{
	struct map *map = CONTAINER_OF(observer, struct map, observer);
	bool was_followed = previous && map->filter->comms.count &&
			    is_followed(map, task_label__name(task_labels__find(&map->labels, previous)));
	bool is_new_cpu = map->options->is_compact && !*vector__at(&map->column_numbers, event->cpu);
	struct arrival arrival = greet(map, next);

	if (is_new_cpu)
		add_column(map, event->cpu);
	while (map->column_numbers.count <= event->cpu)
		add_column(map, (u32)map->column_numbers.count);
	if (!map->column_numbers.items[event->cpu])
		return;
	if (map->tracker.coverage.lacks_tasks)
		clear_unknown_cells(map);

	size_t index = map->column_numbers.items[event->cpu] - 1;
	char *cell = map->cells.items + index * CELL_SIZE;

	map->columns.items[index].is_colored = map->has_color && (id_set__has(&map->colored_tids, arrival.tid) ||
								  (next && id_set__has(&map->colored_tids, next->pid)));
	memcpy(cell + 1, arrival.letters, strlen(". "));
	if (!arrival.is_followed && !was_followed)
		return;
	*cell = '*';
	if (map->export.format == FORMAT_TEXT) {
		add_line(map, &arrival, event, map->columns.items[index].is_colored, is_new_cpu);
	} else {
		add_fields(map, &arrival, event);
		map->error = error__first(map->error, export__end_row(&map->export));
	}
	*cell = ' ';
	if (next && arrival.is_new)
		buffer__add_text(&map->labels.items[next->index].text, arrival.letters);
	map->has_shown_idle |= !next;
}

static struct error *pausing(struct task_observer *observer)
{
	struct map *map = CONTAINER_OF(observer, struct map, observer);

	return error__first(TAKE(map->error), output__flush_some(&map->out));
}

struct error *map__show(const struct map_options *options, struct sched_input *input)
{
	CLEANUP(map__free) struct map map = { .observer = { .switching = switching, .pausing = pausing },
					      .options = options,
					      .filter = &input->filter,
					      .export.format = input->options.format,
					      .has_color = (options->colored_tids || options->colored_cpus) &&
							   output__wants_color() };

	if (options->is_fuzzy && !input->options.filter.comms)
		return error__usage("--fuzzy-name needs --task-name");
	if (options->colored_tids)
		TRY(error__prefix(id_set__parse_tasks(&map.colored_tids, options->colored_tids), "--color-pids"));
	if (options->colored_cpus)
		TRY(error__prefix(id_set__parse_cpus(&map.colored_cpus, options->colored_cpus), "--color-cpus"));
	TRY(sched_input__open(input));
	for (u32 cpu = 0; !options->is_compact && cpu < cpu_topology__nr_cpus(input->analysis.recording); cpu++)
		add_column(&map, cpu);
	add_fields(&map, &(struct arrival){ 0 }, &(struct sched_event){ 0 });
	export__end_header(&map.export);
	TRY(tracker__run(&map.tracker, &input->analysis, &(struct tracker_settings){ .observer = &map.observer }));
	TRY(map.export.format == FORMAT_TEXT ? output__flush(&map.out) : export__end_table(&map.export));
	tracker__warn_if_partial(&map.tracker);
	return analysis__conclude(&input->analysis);
}
