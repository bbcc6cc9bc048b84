#include "ui/sched/latency-columns.h"

#include "util/base/text.h"

#define DEFINE_VALUE(name, expression)                                                                                 \
	static u64 name##_of(const struct latency_row *row)                                                            \
	{                                                                                                              \
		const struct task_totals *totals = &row->totals;                                                       \
		return expression;                                                                                     \
	}
#define QUANTILE(thousandths) MIN(distribution__quantile(&totals->delays, thousandths), totals->max_delay)

/* clang-format off */
DEFINE_VALUE(runtime,     totals->runtime)
DEFINE_VALUE(switches,    totals->nr_delays)
DEFINE_VALUE(total,       totals->total_delay)
DEFINE_VALUE(average,     totals->nr_delays ? totals->total_delay / totals->nr_delays : 0)
DEFINE_VALUE(max,         totals->max_delay)
DEFINE_VALUE(max_start,   totals->max_delay_start)
DEFINE_VALUE(max_end,     totals->max_delay_start + totals->max_delay)
DEFINE_VALUE(migrations,  totals->nr_migrations)
DEFINE_VALUE(p50,         QUANTILE(500))
DEFINE_VALUE(p90,         QUANTILE(900))
DEFINE_VALUE(p99,         QUANTILE(990))
DEFINE_VALUE(p999,        QUANTILE(999))
DEFINE_VALUE(wakeups,     totals->nr_delays - totals->nr_preemptions)
DEFINE_VALUE(wakeup,      totals->total_delay - totals->preemption_delay)
DEFINE_VALUE(preemptions, totals->nr_preemptions)
DEFINE_VALUE(preempt,     totals->preemption_delay)

static u64 id_of(const struct latency_row *row)
{
	return (u32)row->id;
}

static const struct latency_column all_columns[] = {
	{ "runtime",     "runtime_ns",          "   Runtime ms  ",             "",             11, UNIT_DURATION,  runtime_of },
	{ "switch",      "switches",            " Switches ",                  "",             9,  UNIT_COUNT,     switches_of },
	{ "total",       "total_delay_ns",      " Total delay   ",             "",             11, UNIT_DURATION,  total_of },
	{ "avg",         "avg_delay_ns",        " Avg delay ms    ",           " avg:",        8,  UNIT_DURATION,  average_of },
	{ "max",         "max_delay_ns",        " Max delay ms    ",           " max:",        8,  UNIT_DURATION,  max_of },
	{ "max_start",   "max_delay_start_ns",  " Max delay start           ", " max start: ", 5,  UNIT_TIMESTAMP, max_start_of },
	{ "max_end",     "max_delay_end_ns",    " Max delay end          ",    " max end: ",   5,  UNIT_TIMESTAMP, max_end_of },
	{ "migrations",  "migrations",          " Migrations ",                "",             11, UNIT_COUNT,     migrations_of },
	{ "p50",         "p50_delay_ns",        " p50 delay   ",               "",             9,  UNIT_DURATION,  p50_of,  true },
	{ "p90",         "p90_delay_ns",        " p90 delay   ",               "",             9,  UNIT_DURATION,  p90_of,  true },
	{ "p99",         "p99_delay_ns",        " p99 delay   ",               "",             9,  UNIT_DURATION,  p99_of,  true },
	{ "p99.9",       "p999_delay_ns",       " p99.9 delay ",               "",             9,  UNIT_DURATION,  p999_of, true },
	{ "wakeups",     "wakeups",             " Wakeups  ",                  "",             9,  UNIT_COUNT,     wakeups_of },
	{ "wakeup",      "wakeup_delay_ns",     " Wakeup delay  ",             "",             11, UNIT_DURATION,  wakeup_of },
	{ "preemptions", "preemptions",         " Preemptions ",               "",             12, UNIT_COUNT,     preemptions_of },
	{ "preempt",     "preemption_delay_ns", " Preempt delay ",             "",             11, UNIT_DURATION,  preempt_of },
	{ "pid",         NULL,                  NULL,                          "",             0,  UNIT_COUNT,     id_of }, /* only for sorting */
};
/* clang-format on */

void latency_columns__add_names(struct buffer *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(all_columns); i++)
		buffer__format(names, "%s%s", i ? ", " : "", all_columns[i].name);
}

static void add_once(latency_columns *columns, const struct latency_column *column)
{
	for_each_item(listed, columns) {
		if (*listed == column)
			return;
	}
	vector__push(columns, column);
}

struct error *latency_columns__add(latency_columns *columns, const char *names)
{
	AUTO_BUFFER(known);

	for_each_word(word, names, ", +") {
		bool is_known = false;

		for (const struct latency_column *column = all_columns; column < all_columns + ARRAY_SIZE(all_columns);
		     column++) {
			if (strcasecmp(word, column->name) != 0 &&
			    !(column->field && (text__equal(word, column->field) || text__equal(word, "all"))))
				continue;
			add_once(columns, column);
			is_known = true;
		}
		if (is_known)
			continue;
		latency_columns__add_names(&known);
		return error__usage("unknown key '%s'. The keys are: %s", word, buffer__text(&known));
	}
	return NULL;
}

void latency_column__format(const struct latency_column *column, const struct latency_row *row, bool is_padded,
			    struct buffer *out)
{
	u32 width = is_padded ? column->width : 0;

	if (column->unit == UNIT_COUNT) {
		buffer__add_decimal(out, column->value(row), width, ' ');
	} else if (column->unit == UNIT_DURATION) {
		buffer__add_fixed(out, clock__milliseconds(column->value(row)), width, 3);
		buffer__add_text(out, " ms");
	} else {
		buffer__add_time(out, column->value(row), width, false);
		buffer__add_text(out, " s");
	}
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct latency_row *a = left, *b = right;
	const latency_columns *order = context;

	for_each_item(column, order) {
		u64 of_a = (*column)->value(a), of_b = (*column)->value(b);

		if (of_a != of_b)
			return COMPARE(of_b, of_a);
	}
	return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->first_index, b->first_index);
}

void latency_table__sort(struct latency_table *table, latency_columns *order)
{
	if (table->rows.count)
		qsort_r(table->rows.items, table->rows.count, sizeof(*table->rows.items), compare_rows, order);
}

void latency_row__add_label(const struct latency_row *row, enum latency_grouping grouping, struct buffer *out)
{
	size_t start = out->count;

	if (grouping == BY_CPU || grouping == BY_NODE) {
		buffer__format(out, "%s %d", grouping == BY_CPU ? "CPU" : "node", row->id);
		return;
	}
	text__add_name(out, row->name);
	/* Scripts split the table at its bars. */
	for (char *bar; out->count > start && (bar = memchr(out->items + start, '|', out->count - start));)
		*bar = '.';
	if (grouping == BY_NAME && row->nr_tasks > 1)
		buffer__format(out, ":(%u)", row->nr_tasks);
	else if (grouping != BY_CGROUP)
		buffer__format(out, ":%d", row->id);
}
