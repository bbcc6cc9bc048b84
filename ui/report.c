#include "ui/report.h"

#include "ui/export/hist-export.h"
#include "ui/output.h"
#include "ui/stdio/report.h"
#include "ui/stdio/stats.h"
#include "ui/tui/hist-browser.h"
#include "util/base/notice.h"

static struct error *show_stats(struct analysis *analysis, const struct hist_options *options)
{
	AUTO_FREE struct event_census *by_event = NULL;

	TRY(census__take(analysis, &by_event));
	return stats__print(pipeline__counts(analysis->pipeline), &analysis->recording->events, by_event,
			    options->skip_empty == CHOICE_NO, options->format);
}

static const char *get_no_samples_advice(const struct analysis *analysis, const struct hist_options *options)
{
	/* The notice about the loss has the advice. */
	if (record_counts__lost(pipeline__counts(analysis->pipeline)) || options->is_off_cpu)
		return "";
	for_each_item(event, &analysis->recording->events) {
		const struct perf_event_attr *attr = &(*event)->attr;

		if (!event__is_dummy(*event) && (attr->freq || attr->sample_period > 1))
			return " Record for longer, or at a higher rate.";
	}
	return " None of its events occurred.";
}

static struct error *show_tables(struct analysis *analysis, const struct report_options *options, bool is_interactive)
{
	AUTO_HIST_VIEW(view);
	AUTO_EXPORT(export, options->hist.format);
	u64 nr_samples;

	TRY(hist_view__init(
		&view, &options->hist,
		&(struct hist_view_defaults){ .sort = "comm,dso,symbol", .keeps_instructions = is_interactive },
		analysis));
	TRY(hist_view__fill(&view, analysis, &nr_samples));
	if (!nr_samples)
		notice__post(NOTICE_WARNING, "%s has no samples.%s", analysis->recording->name,
			     get_no_samples_advice(analysis, &options->hist));
	if (is_interactive && nr_samples)
		TRY(hist_browser__show(&view, &options->annotate));
	else if (export.format == FORMAT_TEXT)
		TRY(report__print(&view, record_counts__lost(pipeline__counts(analysis->pipeline)), options->is_quiet,
				  header_options__any(&options->header)));
	else
		TRY(hist_export__write(&view, 0, 0, &export));
	object_store__report_problems(&view.aggregation.machine->objects);
	return NULL;
}

struct error *report__run(const struct report_options *options)
{
	struct analysis_options input = options->analysis;
	AUTO_ANALYSIS(analysis);
	bool is_interactive;

	TRY(tui__decide(options->tui,
			options->hist.format == FORMAT_TEXT && !options->hist.separator && !options->is_quiet &&
				!options->wants_stats && !header_options__any(&options->header) &&
				options->hist.graph.style <= GRAPH_FRACTAL,
			&is_interactive));
	output__set_quiet(options->is_quiet);
	output__use_pager();
	input.accepts_counts = options->wants_stats || options->header.is_all_that_is_wanted;
	TRY(analysis__open(&analysis, &input));
	TRY(header__print(analysis.reader, &options->header, options->hist.format));
	if (!options->header.is_all_that_is_wanted)
		TRY(options->wants_stats ? show_stats(&analysis, &options->hist)
					 : show_tables(&analysis, options, is_interactive));
	return analysis__conclude(&analysis);
}
