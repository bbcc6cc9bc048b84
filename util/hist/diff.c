#include "util/hist/diff.h"

#include <float.h>
#include <math.h>

#include "util/base/text.h"

/* At most this share of the tables in which nothing changed has a row marked. */
#define FALSE_ALARM_RATE 0.05

struct error *diff_settings__parse_method(struct diff_settings *settings, const char *text)
{
	static const char *const names[] = { [DIFF_DELTA_ABS] = "delta-abs",
					     [DIFF_DELTA] = "delta",
					     [DIFF_RATIO] = "ratio",
					     [DIFF_WEIGHTED] = "wdiff" };
	AUTO_FREE char *copy = memory__copy_string(text);
	char *rest = copy;
	const char *name = strsep(&rest, ":"), *first = strsep(&rest, ",");

	for (settings->method = 0; settings->method < ARRAY_SIZE(names); settings->method++) {
		if (!text__equal(name, names[settings->method]))
			continue;
		if (settings->method != DIFF_WEIGHTED
			    ? !first
			    : rest && text__to_u64(first, UINT32_MAX, &settings->weights[0]) &&
				      text__to_u64(rest, UINT32_MAX, &settings->weights[1]))
			return NULL;
	}
	return error__usage("'%s' is not one of delta, delta-abs, ratio and wdiff:W1,W2", text);
}

/* Samples fall in a row as in a binomial draw. */
static double share_deviation(const struct diff_cell *base, const struct diff_cell *cell,
			      const struct diff_input *inputs[2])
{
	double n0 = (double)inputs[0]->totals.samples, n1 = (double)inputs[1]->totals.samples;
	double pooled = (base->share * n0 + cell->share * n1) / (n0 + n1) / 100;
	/* Where periods vary, a few samples can carry a large share. */
	double row_samples = MIN(pooled * (n0 + n1), (double)(base->samples + cell->samples));

	return 100 * pooled * sqrt((1 - pooled) * (n0 + n1) / row_samples * (1 / n0 + 1 / n1));
}

/* A count of samples varies by its square root. */
static double variance(double weighted_period, u64 samples)
{
	return samples ? weighted_period * weighted_period / (double)samples : 0;
}

static void compare_cells(const struct diff_cell *base, struct diff_cell *cell, const struct diff_input *inputs[2],
			  const struct diff_settings *settings, double deviations)
{
	bool is_weighted = settings->method == DIFF_WEIGHTED;
	double before = (double)base->period * (is_weighted ? (double)settings->weights[0] : 1);
	double after = (double)cell->period * (is_weighted ? (double)settings->weights[1] : 1);

	if (settings->method == DIFF_DELTA || settings->method == DIFF_DELTA_ABS) {
		cell->change = cell->growth = cell->share - base->share;
		cell->exceeds_noise = fabs(cell->change) > deviations * share_deviation(base, cell, inputs);
		return;
	}
	cell->change = !base->is_present || !cell->is_present ? NAN : is_weighted ? after - before : after / before;
	cell->growth = 100 * (after - before) / before;
	cell->exceeds_noise = fabs(after - before) >
			      deviations * sqrt(variance(before, base->samples) + variance(after, cell->samples));
}

struct ordering {
	const sort_key_list *keys;
	const struct diff_settings *settings;
};

static double rank(const struct diff_settings *settings, const struct diff_row *row)
{
	const struct diff_cell *cell = &row->cells[settings->order];

	if (!settings->order)
		return cell->share;
	/* As in perf, a row that has gone comes last. But not if that is news. */
	if (!cell->is_present && !cell->exceeds_noise)
		return -INFINITY;
	return isnan(cell->change) ? -DBL_MAX : settings->method == DIFF_DELTA_ABS ? fabs(cell->change) : cell->change;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	const struct diff_row *a = left, *b = right;
	int order = COMPARE(rank(ordering->settings, b), rank(ordering->settings, a));

	for (size_t i = 0; i < ordering->keys->count && !order; i++)
		order = sort_key__compare(ordering->keys->items[i], &a->values[i], &b->values[i]);
	return order;
}

static void gather(struct diff_table *diff, const struct diff_input *inputs, size_t nr_inputs, size_t nr_keys,
		   bool only_baseline_rows)
{
	CLEANUP(interner__free) struct interner identities = { 0 };
	size_t nr_baseline_rows = 0;

	for (size_t i = 0; i < nr_inputs; i++) {
		for (size_t at = 0; inputs[i].table && at < inputs[i].table->entries.count; at++) {
			const struct hist_entry *entry = &inputs[i].table->entries.items[at];
			const struct sums *sums = &entry->stats[0].self;
			u32 index = interner__add(&identities, entry->values, nr_keys * sizeof(*entry->values));

			if (index == diff->rows.count)
				vector__push(&diff->rows,
					     (struct diff_row){
						     .values = entry->values,
						     .cells = arena__allocate(&diff->arena,
									      nr_inputs * sizeof(struct diff_cell)) });
			diff->rows.items[index].cells[i] =
				(struct diff_cell){ .is_present = true,
						    .samples = sums->samples,
						    .period = sums->period,
						    .share = inputs[i].totals.period
								     ? 100.0 * (double)sums->period /
									       (double)inputs[i].totals.period
								     : 0 };
		}
		nr_baseline_rows = i ? nr_baseline_rows : diff->rows.count;
	}
	if (only_baseline_rows)
		diff->rows.count = nr_baseline_rows;
}

void diff_table__build(struct diff_table *diff, const struct diff_input *inputs, size_t nr_inputs,
		       const sort_key_list *keys, const struct diff_settings *settings)
{
	gather(diff, inputs, nr_inputs, keys->count, settings->only_baseline_rows);
	if (!diff->rows.count)
		return;
	/* The more rows, the further the luckiest of them strays. */
	double deviations = sqrt(2 * log(2 * (double)(diff->rows.count * (nr_inputs - 1)) / FALSE_ALARM_RATE));

	for_each_item(row, &diff->rows) {
		for (size_t i = 1; i < nr_inputs; i++)
			compare_cells(&row->cells[0], &row->cells[i],
				      (const struct diff_input *[]){ &inputs[0], &inputs[i] }, settings, deviations);
	}
	qsort_r(diff->rows.items, diff->rows.count, sizeof(*diff->rows.items), compare_rows,
		&(struct ordering){ .keys = keys, .settings = settings });
}

void diff_table__free(struct diff_table *diff)
{
	vector__free(&diff->rows);
	arena__free(&diff->arena);
}
