#include "ui/stdio/stats.h"

#include "ui/output.h"
#include "util/base/text.h"

struct stats_writer {
	struct export *export;
	struct buffer text;
	const struct event *event; /* NULL for the whole recording */
	bool shows_empty;
};

/* A `total` of 0 leaves out the share. */
static struct error *add_line(struct stats_writer *writer, const char *type, u64 count, u64 total)
{
	if (!count && !writer->shows_empty)
		return NULL;
	if (writer->export->format != FORMAT_TEXT) {
		export__text(writer->export, "event", writer->event ? writer->event->name : NULL);
		export__text(writer->export, "type", type);
		export__unsigned(writer->export, "count", count);
		return export__end_row(writer->export);
	}
	buffer__format(&writer->text, "%16s events: %10" PRIu64, type, count);
	if (total)
		buffer__format(&writer->text, "  (%4.1f%%)", 100.0 * (double)count / (double)total);
	buffer__add_char(&writer->text, '\n');
	return NULL;
}

static struct error *add_types(struct stats_writer *writer, const struct record_counts *counts)
{
	u64 total = 0, nr_unknown = 0;

	for (u32 type = 0; type < RECORD_NR_TYPES; type++) {
		total += counts->by_type[type];
		nr_unknown += record__type_name(type) ? 0 : counts->by_type[type];
	}
	buffer__add_text(&writer->text, "\nAggregated stats:\n");
	TRY(add_line(writer, "TOTAL", total, 0));
	for (u32 type = 0; type < RECORD_NR_TYPES; type++) {
		if (record__type_name(type))
			TRY(add_line(writer, record__type_name(type), counts->by_type[type], total));
	}
	return nr_unknown ? add_line(writer, "UNKNOWN", nr_unknown, total) : NULL;
}

struct error *stats__print(const struct record_counts *counts, const struct event_list *events,
			   const struct event_census *by_event, bool shows_empty, enum output_format format)
{
	AUTO_EXPORT(export, format);
	struct stats_writer writer = { .export = &export, .shows_empty = shows_empty };
	struct error *error = add_types(&writer, counts);

	for (size_t i = 0; i < events->count && !error; i++) {
		if (!event__is_first_instance(events->items[i]))
			continue;
		if (!by_event[i].nr_samples && !by_event[i].nr_lost && !shows_empty)
			continue;
		writer.event = events->items[i]->logical;
		text__add_name(&writer.text, writer.event->name);
		buffer__add_text(&writer.text, " stats:\n");
		error = add_line(&writer, "SAMPLE", by_event[i].nr_samples, 0);
		error = error__first(error, add_line(&writer, "LOST_SAMPLES", by_event[i].nr_lost, 0));
		if (by_event[i].nr_skipped_ticks)
			error = error__first(error,
					     add_line(&writer, "SKIPPED_TICKS", by_event[i].nr_skipped_ticks, 0));
	}
	if (!error)
		error = format == FORMAT_TEXT ? output__flush(&writer.text) : export__end_table(&export);
	buffer__free(&writer.text);
	return error;
}
