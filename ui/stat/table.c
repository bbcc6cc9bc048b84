#include "ui/stat/table.h"
#include "ui/export/export.h"
#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/stat/metrics.h"
#include <math.h>

#define COUNT_WIDTH 18
#define UNIT_WIDTH 4
#define NAME_WIDTH 32
#define NAME_WIDTH_BEFORE_CGROUP 25
#define METRIC_WIDTH 35
#define THREAD_WIDTH 16

static const struct {
	const char *field, *title;
	int width; /* of the label; 0 if a number of CPUs does not follow it */
} groupings[] = {
	[STAT_TOGETHER] = { NULL, "             counts" },
	[STAT_BY_CPU] = { "cpu", " CPU                    counts" },
	[STAT_BY_THREAD] = { "thread", "             comm-pid                  counts" },
	[STAT_BY_CORE] = { "core", " core            cpus             counts", 16 },
	[STAT_BY_DIE] = { "die", " die          cpus             counts", 13 },
	[STAT_BY_SOCKET] = { "socket", " socket cpus             counts", 7 },
	[STAT_BY_NODE] = { "node", " node   cpus             counts", 7 },
};

struct row {
	const struct counting *counting;
	const struct stat_style *style;
	const struct event *event;
	const struct stat_cell *cell;
	const char *label, *unit;
	const char *absence; /* in place of the count, or NULL */
	u32 nr_cpus;
	int decimals;
	double deviation, running; /* in percent */
	struct metric metric;
	bool has_cgroups, has_runs;
};

static void add_padded(const char *text, size_t width, struct buffer *out)
{
	size_t start = out->count;

	text__add_name(out, text);
	buffer__pad(out, start, width);
}

static void add_time(const struct row *row, struct buffer *out)
{
	if (row->counting->settings->interval)
		buffer__add_time(out, row->counting->time, row->style->is_json ? 0 : 6, true);
}

static void add_text_label(const struct row *row, struct buffer *out)
{
	enum stat_grouping grouping = row->counting->counts.grouping;
	size_t start = out->count,
	       name_length = grouping == STAT_BY_THREAD ? (size_t)(strrchr(row->label, '-') - row->label) : 0;

	if (grouping == STAT_BY_THREAD) {
		text__add_printable(out, row->label, name_length);
		buffer__align_right(out, start, THREAD_WIDTH);
		buffer__format(out, "%-9s", row->label + name_length);
	} else if (groupings[grouping].width) {
		buffer__format(out, "%-*s%4u ", groupings[grouping].width, row->label, row->nr_cpus);
	} else if (grouping == STAT_BY_CPU) {
		buffer__format(out, "%-11s", row->label);
	}
}

static void add_text_row(const struct row *row, struct buffer *out)
{
	const struct metric *metric = &row->metric;

	add_time(row, out);
	buffer__add_text(out, row->counting->settings->interval ? " " : "");
	add_text_label(row, out);
	if (row->absence)
		buffer__format(out, "%*s ", COUNT_WIDTH, row->absence);
	else
		buffer__format(out, row->style->groups_digits ? "%'*.*f " : "%*.*f ", COUNT_WIDTH, row->decimals,
			       row->cell->value.mean);
	buffer__format(out, "%-*s ", UNIT_WIDTH, row->unit);
	add_padded(row->event->name, row->event->request.cgroup ? NAME_WIDTH_BEFORE_CGROUP : NAME_WIDTH, out);
	if (row->event->request.cgroup) {
		buffer__add_char(out, ' ');
		add_padded(row->event->request.cgroup, 0, out);
	}

	size_t start = out->count;

	if (metric->unit)
		buffer__format(out, " # %*.*f%s %s%s", metric->is_percent ? 7 : 8 - (metric->decimals == 2),
			       (int)metric->decimals, metric->value, metric->is_percent ? "%" : "",
			       !metric->is_percent && metric->decimals == 2 ? " " : "", metric->unit);
	buffer__pad(out, start, METRIC_WIDTH);
	if (row->deviation > 0)
		buffer__format(out, "  ( +-%6.2f%% )", row->deviation);
	if (row->cell->time_running != row->cell->time_enabled)
		buffer__format(out, "  (%.2f%%)", row->running);
	buffer__add_char(out, '\n');
}

/* perf would let a separator in a name split the field. */
static void add_quoted_text(const struct row *row, const char *text, struct buffer *out)
{
	bool needs_quotes = strstr(text, row->style->separator) || strchr(text, '"');
	AUTO_BUFFER(printable);

	buffer__add_text(&printable, *text && strchr("=+-@", *text) ? "'" : "");
	text__add_name(&printable, text);
	buffer__fill(out, '"', needs_quotes);
	for_each_item(letter, &printable)
		buffer__fill(out, *letter, *letter == '"' ? 2 : 1);
	buffer__fill(out, '"', needs_quotes);
}

static void add_field(const struct row *row, const char *text, struct buffer *out)
{
	add_quoted_text(row, text, out);
	buffer__add_text(out, row->style->separator);
}

static u64 runtime_of(const struct row *row)
{
	return row->cell->time_running / MAX(row->counting->counts.elapsed.count, 1);
}

static void add_csv_row(const struct row *row, struct buffer *out)
{
	enum stat_grouping grouping = row->counting->counts.grouping;
	const char *gap = row->style->separator;

	add_time(row, out);
	buffer__add_text(out, row->counting->settings->interval ? gap : "");
	if (grouping != STAT_TOGETHER)
		add_field(row, row->label, out);
	if (groupings[grouping].width)
		buffer__format(out, "%u%s", row->nr_cpus, gap);
	if (row->absence)
		add_field(row, row->absence, out);
	else
		buffer__format(out, "%.*f%s", row->decimals, row->cell->value.mean, gap);
	add_field(row, row->unit, out);
	add_field(row, row->event->name, out);
	if (row->has_cgroups)
		add_field(row, row->event->request.cgroup ? row->event->request.cgroup : "", out);
	if (row->has_runs)
		buffer__format(out, "%.2f%%%s", row->deviation, gap);
	buffer__format(out, "%" PRIu64 "%s%.2f%s", runtime_of(row), gap, row->running, gap);
	if (row->metric.unit)
		buffer__add_fixed(out, row->metric.value, 0, row->metric.decimals);
	buffer__add_text(out, gap);
	add_quoted_text(row, row->metric.unit ? row->metric.unit : "", out);
	buffer__add_char(out, '\n');
}

static void add_member(const char *name, const char *text, struct buffer *out)
{
	buffer__format(out, "\"%s\" : ", name);
	export__add_json_string(out, text);
	buffer__add_text(out, ", ");
}

static void add_json_row(const struct row *row, struct buffer *out)
{
	enum stat_grouping grouping = row->counting->counts.grouping;
	AUTO_FREE char *count = memory__format("%f", row->cell->value.mean);

	buffer__add_text(out, row->counting->settings->interval ? "{\"interval\" : " : "{");
	add_time(row, out);
	buffer__add_text(out, row->counting->settings->interval ? ", " : "");
	if (grouping != STAT_TOGETHER)
		add_member(groupings[grouping].field, row->label + (grouping == STAT_BY_CPU ? strlen("CPU") : 0), out);
	if (groupings[grouping].width)
		buffer__format(out, "\"aggregate-number\" : %u, ", row->nr_cpus);
	add_member("counter-value", row->absence ? row->absence : count, out);
	add_member("unit", row->unit, out);
	add_member("event", row->event->name, out);
	if (row->has_cgroups)
		add_member("cgroup", row->event->request.cgroup ? row->event->request.cgroup : "", out);
	if (row->has_runs)
		buffer__format(out, "\"variance\" : %.2f, ", row->deviation);
	buffer__format(out,
		       "\"event-runtime\" : %" PRIu64
		       ", \"pcnt-running\" : %.2f, \"metric-value\" : %f, \"metric-unit\" : \"%s\"}\n",
		       runtime_of(row), row->running, row->metric.value, row->metric.unit ? row->metric.unit : "");
}

static void add_row(const struct counting *counting, const struct stat_style *style, const struct event *instance,
		    size_t place, struct buffer *out)
{
	const struct stat_counts *counts = &counting->counts;
	const struct event *event = stat_counts__row_of(counts, instance);
	const struct stat_cell *cell = stat_counts__cell(counts, event, place);
	const struct event_request *request = &event->request;
	struct row row = {
		.counting = counting,
		.style = style,
		.event = event,
		.cell = cell,
		.label = counts->places.items[place].label,
		.unit = request->unit ? request->unit : "",
		.absence = request->is_unsupported ? "<not supported>"
			   : cell->value.count	   ? NULL
						   : "<not counted>",
		.nr_cpus = request->is_unsupported ? counts->places.items[place].nr_cpus : cell->nr_counters,
		.decimals = floor(request->scale) < request->scale ? 2 : 0,
		.deviation = spread__error_percent(&cell->value),
		.running = cell->time_enabled ? 100 * (double)cell->time_running / (double)cell->time_enabled : 100,
		.metric = request->is_unsupported ? (struct metric){ 0 } : metric__derive(counts, event, place),
		.has_cgroups = counting->settings->capture.cgroups,
		.has_runs = counting->settings->nr_runs > 1
	};

	if (event->index != instance->index || request->is_internal ||
	    (!cell->nr_counters && !request->is_unsupported && counts->grouping != STAT_TOGETHER))
		return;
	/* Most of a machine's threads do nothing. */
	if (counts->grouping == STAT_BY_THREAD && counting->session.target.is_by_owner && cell->value.mean <= 0)
		return;
	(style->is_json ? add_json_row : style->separator ? add_csv_row : add_text_row)(&row, out);
}

static int compare_counts(const void *left, const void *right, void *cells)
{
	const struct stat_cell *a = (struct stat_cell *)cells + *(const size_t *)left,
			       *b = (struct stat_cell *)cells + *(const size_t *)right;

	return a->value.mean != b->value.mean ? COMPARE(b->value.mean, a->value.mean) : COMPARE(a, b);
}

void stat_table__add_rows(const struct counting *counting, const struct stat_style *style, struct buffer *out)
{
	const struct stat_counts *counts = &counting->counts;
	bool is_place_first = groupings[counts->grouping].width;
	AUTO_FREE size_t *order = NEW_ARRAY(size_t, counts->places.count);

	for (size_t place = 0; place < counts->places.count; place++) {
		order[place] = place;
		for (size_t i = 0; is_place_first && i < counts->events->count; i++)
			add_row(counting, style, counts->events->items[i], place, out);
	}
	for (size_t i = 0; !is_place_first && i < counts->events->count; i++) {
		if (counts->grouping == STAT_BY_THREAD)
			qsort_r(order, counts->places.count, sizeof(*order), compare_counts,
				stat_counts__cell(counts, counts->events->items[i], 0));
		for (size_t place = 0; place < counts->places.count; place++)
			add_row(counting, style, counts->events->items[i], order[place], out);
	}
}

void stat_table__add_titles(enum stat_grouping grouping, struct buffer *out)
{
	buffer__format(out, "#           time%s unit events\n", groupings[grouping].title);
}
