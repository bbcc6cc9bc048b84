/* What the text and the interactive annotation share: their options, and the text of a line. */
#pragma once

#include "ui/hist-view.h"
#include "util/hist/annotation.h"

struct annotate_options {
	struct annotation_settings settings;
	bool is_global,
		is_by_hits; /* percentages are of the event and not the function; of samples and not the period */
};

option_setter annotate_options__parse_style, annotate_options__parse_percent_type;

#define ANNOTATE_OPTIONS(options)                                                                                                       \
	OPTION_FLAG(0, "no-source", &(options)->settings.hides_source, "annotate with no source lines"),                                \
		OPTION_CALL('M', "disassembler-style", "style", annotate_options__parse_style, options,                                 \
			    "att (the default) or intel", .completions = "att intel"),                                                  \
		OPTION_CALL(                                                                                                            \
			0, "percent-type", "type", annotate_options__parse_percent_type, options,                                       \
			"what an instruction's percentage is of: local-period (the default), global-period, local-hits or global-hits", \
			.completions = "local-period global-period local-hits global-hits")

/* The error for a view that has no function to annotate. */
MUST_CHECK struct error *annotate__explain_nothing(const struct hist_view *hists);

/* An annotation with what its percentages are of. */
struct annotate_view {
	const struct annotate_options *options;
	struct hist_view *hists;
	const struct hist_member *member;
	struct annotation annotation;
};

/* Builds and counts the annotation, once the other members are set. */
MUST_CHECK struct error *annotate_view__open(struct annotate_view *view, u32 object, const struct symbol *symbol);
void annotate_view__count(struct annotate_view *view);
void annotate_view__free(struct annotate_view *view);
double annotate_view__percent(const struct annotate_view *view, const struct annotation_line *line);
/* "FUNCTION in OBJECT for EVENT (N samples, percent: local period)" */
void annotate_view__add_title(const struct annotate_view *view, struct buffer *out);
/* A source line with its place, or an instruction with its address and a mark for how control comes and goes. */
void annotate_view__add_line(const struct annotate_view *view, const struct annotation_line *line, struct buffer *out);

/* As text. With `max_lines` it shows only that many, around the hottest. */
void annotate_view__add_text(const struct annotate_view *view, size_t max_lines, struct buffer *out);
/* Annotates the function of each row of the view's tables, as text, JSON or CSV. */
MUST_CHECK struct error *annotate__print_rows(struct hist_view *hists, const struct annotate_options *options);
/* The entry with the most period whose function has this name, or NULL. */
const struct hist_entry *annotate__find(const struct hist_table *table, const char *name);
