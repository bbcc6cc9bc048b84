#include "ui/stdio/report.h"

#include "ui/output.h"
#include "ui/stdio/hist-table.h"
#include "util/base/text.h"

static void add_totals(const struct hist_view *view, const struct hist_table *table, struct buffer *out)
{
	struct sums totals = { 0 };
	const char *unit = " KMG";

	for_each_item(member, &table->members)
		sums__add(&totals, hist_view__totals(view, member));
	for (; totals.samples > 1000 && unit[1]; unit++)
		totals.samples /= 1000;
	buffer__format(out, "# Samples: %" PRIu64 "%c of event%s '", totals.samples, *unit,
		       table->members.count > 1 || table->members.items[0].event->nr_members > 1 ? "s" : "");
	hist_table__add_name(view, table, out);
	buffer__add_char(out, '\'');
	if (view->options->filter.time)
		buffer__format(out, " (time slices: %s)", view->options->filter.time);
	buffer__format(out, "\n# Event count (approx.): %" PRIu64 "\n#\n", totals.period);
}

static void add_preface(const struct hist_view *view, u64 nr_lost, bool has_header, struct buffer *out)
{
	if (!has_header)
		buffer__add_text(out, "# To see where and how this was recorded, add --header or --header-only.\n#\n");
	for_each_item(key, &view->layout.keys) {
		const char *value = hist_view__sole_value(view, *key);

		if (!value)
			continue;
		buffer__format(out, "# %s: ", (*key)->name);
		text__add_name(out, value);
		buffer__add_char(out, '\n');
	}
	buffer__format(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", nr_lost);
}

struct error *report__print(struct hist_view *view, u64 nr_lost, bool is_quiet, bool has_header)
{
	AUTO_BUFFER(out);

	if (!is_quiet)
		add_preface(view, nr_lost, has_header, &out);
	for_each_item(table, &view->aggregation.hists.tables) {
		if (!hist_view__shows_table(view, table))
			continue;
		if (!is_quiet)
			add_totals(view, table, &out);
		TRY(hist_table__print(view, table,
				      (struct hist_table_style){ .has_titles = !is_quiet, .streams = true }, &out));
		buffer__add_text(&out, "\n\n");
	}
	return output__flush(&out);
}
