#include "ui/stat/stat.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/data/reader.h"
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>

#define INTERVALS_A_HEADING 25

struct stat_report {
	struct counting counting;
	const struct stat_options *options;
	int fd;
	u32 nr_shown;
	locale_t locale; /* or NULL */
};

static void add_heading(const struct counting *counting, struct buffer *out)
{
	const struct capture_settings *capture = &counting->settings->capture;
	AUTO_BUFFER(command);

	for (char **word = capture->command; *word; word++)
		buffer__format(&command, "%s%s", command.count ? " " : "", *word);
	buffer__add_text(out, "\n Performance counter stats for ");
	if (capture->pids || capture->tids)
		buffer__format(out, "%s id '%s", capture->pids ? "process" : "thread",
			       capture->pids ? capture->pids : capture->tids);
	else if (counting->session.target.kind != TARGET_COMMAND)
		buffer__format(out, "'%s%s", capture->cpus ? "CPU(s) " : "system wide",
			       capture->cpus ? capture->cpus : "");
	else
		buffer__add_char(out, '\'');
	if (counting->session.target.kind == TARGET_COMMAND)
		text__add_name(out, buffer__text(&command));
	buffer__add_char(out, '\'');
	if (counting->settings->nr_runs > 1)
		buffer__format(out, " (%" PRIu64 " runs)", counting->counts.elapsed.count);
	buffer__add_text(out, ":\n\n");
}

static void add_footing(const struct counting *counting, struct buffer *out)
{
	const struct stat_counts *counts = &counting->counts;
	double seconds = counts->elapsed.mean / NSEC_PER_SEC, error = spread__error(&counts->elapsed) / NSEC_PER_SEC;
	int decimals = error > 0 ? MAX((int)ceil(-log10(error)), 0) + 2 : 9;

	buffer__add_text(out, counts->events->count ? "\n" : "");
	if (counts->elapsed.count > 1)
		buffer__format(out, " %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n", decimals, seconds,
			       decimals, error, 100 * error / seconds);
	else
		buffer__format(out, " %17.9f seconds time elapsed\n", seconds);
	if (counts->elapsed.count == 1 && counting->session.target.kind == TARGET_COMMAND &&
	    counting->session.workload.has_ended)
		buffer__format(out, "\n %17.9f seconds user\n %17.9f seconds sys\n\n",
			       counts->user_time.mean / NSEC_PER_SEC, counts->system_time.mean / NSEC_PER_SEC);
	buffer__add_char(out, '\n');
}

static struct error *show(struct counting *counting)
{
	struct stat_report *report = CONTAINER_OF(counting, struct stat_report, counting);
	const struct stat_options *options = report->options;
	bool is_text = !options->style.is_json && !options->style.separator;
	char date[sizeof("Sat Jan  1 00:00:00 2000\n")];
	AUTO_BUFFER(out);

	/* An earlier report is kept until there is a new one. A FIFO or a device cannot be truncated, and need not be.
	 */
	if (options->path && !report->nr_shown && !options->appends && ftruncate(report->fd, 0) && errno != EINVAL)
		return error__system(errno, "cannot write %s", options->path);
	if (options->path && !report->nr_shown && !options->style.is_json)
		buffer__format(&out, "# started on %s\n",
			       ctime_r(&(time_t){ time(NULL) - (time_t)(counting->time / NSEC_PER_SEC) }, date));
	if (report->locale)
		uselocale(report->locale);
	if (is_text && !counting->settings->interval)
		add_heading(counting, &out);
	else if (is_text && report->nr_shown % INTERVALS_A_HEADING == 0)
		stat_table__add_titles(counting->counts.grouping, &out);
	stat_table__add_rows(counting, &options->style, &out);
	if (is_text && !counting->settings->interval)
		add_footing(counting, &out);
	uselocale(LC_GLOBAL_LOCALE);
	report->nr_shown++;

	int code = file__write(report->fd, out.items, out.count);

	return code ? error__system(code, "cannot write %s", options->path ? options->path : "the counts") : NULL;
}

struct error *stat__run(const struct stat_options *options, int *status)
{
	const char *path = options->path;

	if (path && data_reader__is_recording(path))
		return error__new("%s is a recording, which the counts would replace. Choose another file with -o.",
				  path);

	AUTO_CLOSE int fd = path ? open(path,
					O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY |
						(file__may_follow(path) ? 0 : O_NOFOLLOW),
					0666)
				 : fcntl((int)options->fd, F_DUPFD_CLOEXEC, 0);
	struct stat_report report = { .counting = { .settings = &options->counting, .show = show },
				      .options = options,
				      .fd = fd };

	if (fd < 0)
		return error__system(errno, "cannot write %s", path ? path : "to the descriptor of --log-fd");

	/* Only the report is in the user's locale: sysfs and CSV have points for decimals. */
	report.locale =
		options->style.is_json || options->style.separator ? NULL : newlocale(LC_NUMERIC_MASK, "", NULL);

	struct error *error = counting__run(&report.counting);

	if (report.locale)
		freelocale(report.locale);
	*status = report.counting.status;
	return error;
}
