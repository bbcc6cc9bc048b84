#include "ui/top.h"

#include "ui/tui/hist-browser.h"

#define EVICTION_INTERVAL NSEC_PER_SEC
/* Rows outlive their processes by minutes, so a stream of new links to one binary would add rows without limit. */
#define MAX_PATHS_PER_BINARY 16

struct top_feed {
	struct tui_feed feed;
	struct top *top;
};

static void top__free(struct top *top)
{
	hist_view__free(&top->view);
	analysis__close(&top->analysis);
}

/* A file that was mapped since the previous eviction may have records that the pipeline has not seen yet. */
static void evict_objects(struct top *top)
{
	u64 now = clock__now();

	if (now - top->eviction_time < EVICTION_INTERVAL)
		return;
	aggregation__free_unused(&top->view.aggregation);
	live_files__expire(top->analysis.capture->files, top->eviction_time);
	top->eviction_time = now;
}

void top__advance(struct top *top)
{
	top_header__measure(&top->header, pipeline__counts(top->analysis.pipeline));
	aggregation__decay(&top->view.aggregation, top->zeroes);
	top->header.samples = aggregation__collapse(&top->view.aggregation, false);
	evict_objects(top);
}

bool top__take_key(struct top *top, int key)
{
	struct fold_settings *settings = &top->view.aggregation.fold.settings;

	top->zeroes ^= key == 'z';
	settings->hides_kernel ^= key == 'K';
	settings->hides_user ^= key == 'U';
	if (key == 'K' || key == 'U')
		aggregation__decay(&top->view.aggregation, true);
	return key == 'K' || key == 'U';
}

static struct top *top_of(struct tui_feed *feed)
{
	return CONTAINER_OF(feed, struct top_feed, feed)->top;
}

static void advance(struct tui_feed *feed)
{
	top__advance(top_of(feed));
}

static void add_status(struct tui_feed *feed, struct buffer *out)
{
	buffer__add_text(out, top_of(feed)->zeroes ? "[zeroing] " : "");
	top_header__add_brief(&top_of(feed)->header, out);
}

static bool take_key(struct tui_feed *feed, int key)
{
	return top__take_key(top_of(feed), key);
}

static struct error *browse(struct top *top)
{
	struct top_feed feed = {
		.top = top,
		.feed = { .advance = advance,
			  .add_status = add_status,
			  .take_key = take_key,
			  .help = "z\tStart afresh at each refresh, or decay\nK, U\tHide or show the kernel, or user space\n" }
	};
	CLEANUP(tui__free) struct tui tui = { .feed = &feed.feed };

	tui__push(&tui, hist_browser__new(&top->view, &top->options->annotate, top->options->annotated));
	return tui__run(&tui, &top->analysis, &top->options->refresh);
}

struct error *top__run(const struct top_options *options, int *status)
{
	CLEANUP(top__free) struct top top = { .options = options, .zeroes = options->zeroes };
	struct hist_view_defaults defaults = {
		.sort = "dso,symbol",
		.kernel_name = "[kernel]",
		.fold = { .hides_idle = true, .hides_kernel = options->hides_kernel, .hides_user = options->hides_user }
	};
	struct capture_settings settings = options->capture;
	bool is_interactive;

	if (options->annotated && options->hist.format != FORMAT_TEXT)
		return error__usage("--sym-annotate has no JSON or CSV form. See 'prof annotate'.");
	TRY(tui__decide(options->tui, options->hist.format == FORMAT_TEXT && !options->nr_entries, &is_interactive));
	defaults.keeps_instructions = is_interactive || options->annotated;
	/* The sort keys are not known yet, and a CPU costs little in a sample that is never stored. */
	settings.wants_cpu = settings.wants_files = true;
	settings.streams = live_view__streams(is_interactive, options->hist.format);
	TRY(analysis__open_live(&top.analysis, &options->analysis, &settings));
	TRY(hist_view__init(&top.view, &options->hist, &defaults, &top.analysis));
	if (!top.view.filter.dsos.count)
		top.analysis.machine->objects.max_aliases = MAX_PATHS_PER_BINARY;
	TRY(analysis__start(&top.analysis, &top.view.aggregation.fold.sink));
	top_header__start(&top.header, top.analysis.capture);
	TRY(is_interactive ? browse(&top) : top__print(&top));
	*status = top.analysis.status;
	object_store__report_problems(&top.analysis.machine->objects);
	return analysis__conclude(&top.analysis);
}
