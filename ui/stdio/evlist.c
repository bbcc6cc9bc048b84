#include "ui/stdio/evlist.h"

#include "ui/output.h"
#include "ui/stdio/attr-text.h"
#include "util/base/text.h"
#include "util/event/tracepoint.h"

static void add_trace_fields(const struct event *event, struct buffer *out)
{
	const char *name, *before = "";

	for (size_t i = 0; event->tracepoint && (name = tracepoint__field_name(event->tracepoint, i)); i++) {
		if (text__starts_with(name, "common_"))
			continue;
		buffer__format(out, "%s%s", before, name);
		before = ",";
	}
}

static void add_line(const struct event_list *events, const struct event *event, const struct evlist_options *options,
		     struct buffer *line)
{
	if (options->shows_groups && event->nr_members > 1) {
		event_list__add_group_name(events, event, line);
		return;
	}
	buffer__add_text(line, event->name);
	size_t details = line->count;

	if (options->shows_attributes)
		attr_text__add(event, ": ", line);
	else if (options->shows_rate)
		buffer__format(line, ", sample_%s=%llu", event->attr.freq ? "freq" : "period",
			       event->attr.sample_period);
	if (options->shows_trace_fields) {
		buffer__add_text(line, event->tracepoint ? ", trace_fields: " : ", (not a tracepoint)");
		add_trace_fields(event, line);
	}
	if (line->count > details)
		line->items[details] = ':';
}

static struct error *export_events(const struct event_list *events, enum output_format format)
{
	AUTO_EXPORT(export, format);

	for_each_item(item, events) {
		const struct event *event = *item;
		AUTO_BUFFER(fields);

		add_trace_fields(event, &fields);
		export__text(&export, "event", event->name);
		export__unsigned(&export, "type", event->attr.type);
		export__unsigned(&export, "config", event->attr.config);
		export__unsigned(&export, "sample_freq", event->attr.freq ? event->attr.sample_freq : 0);
		export__unsigned(&export, "sample_period", event->attr.freq ? 0 : event->attr.sample_period);
		export__unsigned(&export, "sample_type", event->attr.sample_type);
		export__text(&export, "leader", event->leader->name);
		export__text(&export, "trace_fields", event->tracepoint ? buffer__text(&fields) : NULL);
		TRY(export__end_row(&export));
	}
	return export__end_table(&export);
}

struct error *evlist__print(const struct event_list *events, const struct evlist_options *options)
{
	AUTO_BUFFER(out);

	if (options->format != FORMAT_TEXT)
		return export_events(events, options->format);
	for_each_item(event, events) {
		AUTO_BUFFER(line);

		if (options->shows_groups && (*event)->leader != *event)
			continue;
		add_line(events, *event, options, &line);
		text__add_name(&out, buffer__text(&line));
		buffer__add_char(&out, '\n');
	}
	return output__flush(&out);
}
