/* The parts of `script`'s lines, in perf's layout. */
#pragma once

#include "ui/script/name-cache.h"
#include "ui/script/script.h"
#include "util/event/trace-printer.h"
#include "util/machine/resolver.h"

/* What one worker needs to format the lines of one slice. */
struct line_writer {
	const struct script_options *options;
	const unsigned int *fields; /* by event */
	char *const *event_labels;  /* by event: its name, lined up with the others */
	struct resolver resolver;   /* at the line's thread and time */
	struct trace_printer *printer;
	struct name_cache *names;
	struct buffer *out;
};

static inline bool line__shows_callchain(const struct line_writer *writer, const struct event *event)
{
	return (writer->fields[event->index] & FIELD_IP) && event__has(event, PERF_SAMPLE_CALLCHAIN) &&
	       !writer->options->hides_callchains;
}

/* " SYMBOL+OFFSET (OBJECT)", or as much of it as the fields ask for, with the source line if they have that. */
void line__add_names(struct line_writer *writer, unsigned int fields, struct location location);
void line__add_symbol(struct line_writer *writer, struct location location, bool has_offset);
void line__add_object(struct line_writer *writer, struct location location);
/* A line for each frame. */
void line__add_callchain(struct line_writer *writer, unsigned int fields, const struct sample *sample);
/* The command, thread, CPU and time. */
void line__add_start(struct line_writer *writer, const struct event *event, const struct sample *sample,
		     const u8 *record);

/* `counted` is the event whose count this is, which differs from `event` in a group that its leader samples. */
void line__add_sample(struct line_writer *writer, const struct event *event, const struct event *counted,
		      const struct sample *sample, const u8 *record);

/* A whole line, for a record that is not a sample. */
void line__add_record(struct line_writer *writer, const struct event *event, const struct sample *trailer,
		      const struct keyed *item);
