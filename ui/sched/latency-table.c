#include "ui/sched/latency-table.h"

#define TITLE_RULE 139
#define TOTAL_RULE 113
#define LAST_RULE 51
#define NR_PERF_TOTALS 2
#define BAR_WIDTH 50
#define FIRST_STEP NSEC_PER_USEC

static size_t count_shown(const struct latency_table *table, const struct latency_layout *layout)
{
	return layout->max_rows ? MIN(layout->max_rows, table->rows.count) : table->rows.count;
}

static void add_rule(struct buffer *out, size_t width)
{
	buffer__add_char(out, ' ');
	buffer__fill(out, '-', width);
	buffer__add_char(out, '\n');
}

void latency_table__add_cells(const struct latency_layout *layout, const struct latency_row *row, size_t count,
			      struct buffer *out)
{
	buffer__add_char(out, '|');
	for (size_t i = 0; i < count; i++) {
		const struct latency_column *column = layout->shown.items[i];

		buffer__add_text(out, column->label);
		latency_column__format(column, row, true, out);
		buffer__add_text(out, layout->is_default && i + 1 == layout->shown.count ? "" : " |");
	}
}

void latency_table__add_titles(const struct latency_layout *layout, enum latency_grouping grouping, size_t label_width,
			       struct buffer *out)
{
	static const char *const titles[] = { "Task", "Task", "Process", "Cgroup", "CPU", "Node" };

	buffer__format(out, "  %-*s|", (int)(label_width - strlen("  ")), titles[grouping]);
	for_each_item(column, &layout->shown)
		buffer__format(out, "%s|", (*column)->title);
}

static void add_row(const struct latency_layout *layout, enum latency_grouping grouping, const struct latency_row *row,
		    size_t label_width, struct buffer *out)
{
	size_t start = out->count;

	buffer__add_text(out, "  ");
	latency_row__add_label(row, grouping, out);
	buffer__add_char(out, ' ');
	buffer__pad(out, start, label_width);
	latency_table__add_cells(layout, row, layout->shown.count, out);
}

void latency_table__add_text(const struct latency_table *table, const struct latency_layout *layout, const char *loss,
			     struct buffer *out)
{
	size_t label_width = LATENCY_LABEL_WIDTH;
	AUTO_BUFFER(titles);

	for (size_t i = 0; table->grouping == BY_CGROUP && i < count_shown(table, layout); i++)
		label_width = MAX(label_width, strlen(table->rows.items[i].name) + strlen("   "));
	latency_table__add_titles(layout, table->grouping, label_width, &titles);

	bool is_perfs = layout->is_default && label_width == LATENCY_LABEL_WIDTH;
	size_t width = titles.count - 1;

	buffer__add_char(out, '\n');
	add_rule(out, is_perfs ? TITLE_RULE : width);
	buffer__format(out, "%s\n", buffer__text(&titles));
	add_rule(out, is_perfs ? TITLE_RULE : width);
	for (size_t i = 0; i < count_shown(table, layout); i++) {
		add_row(layout, table->grouping, &table->rows.items[i], label_width, out);
		buffer__add_char(out, '\n');
	}
	add_rule(out, is_perfs ? TOTAL_RULE : width);
	buffer__format(out, "%-*s", (int)label_width, "  TOTAL:");
	latency_table__add_cells(layout, &table->sum, layout->is_default ? NR_PERF_TOTALS : layout->shown.count, out);
	buffer__add_char(out, '\n');
	add_rule(out, is_perfs ? LAST_RULE : width);
	if (loss)
		buffer__format(out, "  INFO: %s\n", loss);
	buffer__add_char(out, '\n');
}

static void export_row(const struct latency_layout *layout, enum latency_grouping grouping,
		       const struct latency_row *row, u64 refresh, struct export *export)
{
	static const struct {
		const char *name, *id;
	} fields[] = { { "comm", "tid" },  { "comm", "tid" }, { "comm", "pid" },
		       { "cgroup", NULL }, { NULL, "cpu" },   { NULL, "node" } };

	if (refresh)
		export__unsigned(export, "refresh", refresh);
	if (fields[grouping].name)
		export__text(export, fields[grouping].name, row->name);
	if (fields[grouping].id)
		export__optional(export, fields[grouping].id, row->id, grouping != BY_NAME || row->nr_tasks == 1);
	export__unsigned(export, "tasks", row->nr_tasks);
	for_each_item(column, &layout->shown)
		export__unsigned(export, (*column)->field, (*column)->value(row));
}

struct error *latency_table__export(const struct latency_table *table, const struct latency_layout *layout, u64 refresh,
				    struct export *export)
{
	export_row(layout, table->grouping, &(struct latency_row){ 0 }, refresh, export);
	export__end_header(export);
	for (size_t i = 0; i < count_shown(table, layout); i++) {
		export_row(layout, table->grouping, &table->rows.items[i], refresh, export);
		TRY(export__end_row(export));
	}
	return export__end_table(export);
}

/* 1, 2, 5, 10 ... microseconds. */
static u64 next_step(u64 step)
{
	u64 digit = step;

	while (digit >= 10)
		digit /= 10;
	return !step ? FIRST_STEP : step > UINT64_MAX / 3 ? UINT64_MAX : digit == 2 ? step / 2 * 5 : step * 2;
}

static void add_step(u64 time, struct buffer *out)
{
	u64 unit = time >= NSEC_PER_SEC ? NSEC_PER_SEC : time >= NSEC_PER_MSEC ? NSEC_PER_MSEC : NSEC_PER_USEC;

	buffer__format(out, "%4" PRIu64 " %-2s", time / unit,
		       unit == NSEC_PER_SEC    ? "s"
		       : unit == NSEC_PER_MSEC ? "ms"
					       : "us");
}

static void export_step(u64 low, u64 high, u64 count, struct export *export)
{
	export__unsigned(export, "from_ns", low);
	export__unsigned(export, "below_ns", high);
	export__unsigned(export, "count", count);
}

struct error *latency_table__add_histogram(const struct latency_table *table, struct export *export, struct buffer *out)
{
	const struct distribution *delays = &table->sum.totals.delays;
	u64 all = table->sum.totals.nr_delays, largest = 1;

	for (u64 low = 0; low < UINT64_MAX; low = next_step(low))
		largest = MAX(largest, distribution__count_below(delays, next_step(low)) -
					       distribution__count_below(delays, low));
	if (export->format == FORMAT_TEXT)
		buffer__add_text(out, "  Delay              |      Count |   Share |\n");
	export_step(0, 0, 0, export);
	export__end_header(export);
	for (u64 low = 0, below = 0; below < all && low < UINT64_MAX; low = next_step(low)) {
		u64 count = distribution__count_below(delays, next_step(low)) - below;

		below += count;
		if (below && export->format != FORMAT_TEXT) {
			export_step(low, next_step(low), count, export);
			TRY(export__end_row(export));
		} else if (below) {
			buffer__add_text(out, "  ");
			add_step(low, out);
			buffer__add_text(out, " to ");
			add_step(next_step(low), out);
			buffer__format(out, " | %10" PRIu64 " | %6.2f%% |%s", count,
				       100.0 * (double)count / (double)all, count ? " " : "");
			buffer__fill(out, '#', (size_t)((count * BAR_WIDTH + largest - 1) / largest));
			buffer__add_char(out, '\n');
		}
	}
	return export->format == FORMAT_TEXT ? NULL : export__end_table(export);
}
