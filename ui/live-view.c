#include "ui/live-view.h"

#include "util/base/text.h"

#define MIN_DELAY (10 * NSEC_PER_MSEC)
#define EAGER_DELAY (250 * NSEC_PER_MSEC)
#define MAX_DELAY (86400 * NSEC_PER_SEC)

struct error *refresh_options__parse_delay(const struct option *option, const char *argument, bool negated)
{
	u64 *delay = option->value;

	if (text__to_billionths(argument, delay) && *delay >= MIN_DELAY && *delay <= MAX_DELAY)
		return NULL;
	return error__usage("'%s' is not a number of seconds from 0.01 to 86400", argument);
}

enum workload_streams live_view__streams(bool is_interactive, enum output_format format)
{
	return is_interactive ? STREAMS_OFF_TERMINAL : format != FORMAT_TEXT ? STREAMS_OFF_STDOUT : STREAMS_SHARED;
}

static struct error *watch(struct live_view *view, struct analysis *analysis, const struct refresh_options *options)
{
	struct live_source *live = &analysis->live;

	live->deadline = clock__now() + (view->is_eager ? MIN(options->delay, EAGER_DELAY) : options->delay);
	while (!view->is_done) {
		live->input_fd = view->input_fd;
		TRY(pipeline__run(analysis->pipeline));

		bool has_ended = live->source.state == SOURCE_ENDED;
		u64 now = clock__now();

		if (live->has_input)
			TRY(view->take_input(view));
		if (!has_ended && (view->is_done || now < live->deadline))
			continue;
		live->deadline =
			live->deadline + options->delay > now ? live->deadline + options->delay : now + options->delay;
		view->is_done |= ++view->nr_refreshes == options->nr_iterations || has_ended;
		TRY(view->refresh(view));
	}
	return NULL;
}

struct error *live_view__run(struct live_view *view, struct analysis *analysis, const struct refresh_options *options)
{
	struct error *error = watch(view, analysis, options);

	analysis__stop(analysis);
	return error;
}
