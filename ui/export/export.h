/*
 * A table as JSON or CSV. JSON is an array with an object for each row, and is valid whatever bytes a name holds. CSV
 * has a line of field names first, and no text in it starts a spreadsheet formula. Every row has the same fields.
 */
#pragma once

#include "util/base/options.h"

enum output_format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV
};

option_setter export__parse_format;

#define OPTION_FORMAT(pointer)                                                                                         \
	OPTION_CALL(0, "format", "format", export__parse_format, OPTION_TARGET(enum output_format *, pointer),         \
		    "text (the default), json or csv", .completions = "text json csv")

/* With its quotes. */
void export__add_json_string(struct buffer *out, const char *text);

struct export
{
	enum output_format format;
	bool is_one_line; /* JSON: so that several tables can follow each other as JSON Lines */

	/* Private. */
	struct buffer out, row, names;
	size_t nr_rows, nr_cells;
	bool has_header;
};

void export__free(struct export *export);

#define AUTO_EXPORT(name, format_) CLEANUP(export__free) struct export name = { .format = (format_) }

/* A NULL text and a real that is not finite are null in JSON, and empty in CSV. */
void export__text(struct export *export, const char *name, const char *text);
void export__unsigned(struct export *export, const char *name, u64 value);
void export__signed(struct export *export, const char *name, s64 value);
/* Null unless it is known. */
void export__optional(struct export *export, const char *name, s64 value, bool is_known);
void export__real(struct export *export, const char *name, double value);
void export__boolean(struct export *export, const char *name, bool value);

MUST_CHECK struct error *export__end_row(struct export *export);
/* Ends a row that only served to give the field names, so that a table with no rows has them too. */
void export__end_header(struct export *export);
/* Another table may follow, under the same CSV header. */
MUST_CHECK struct error *export__end_table(struct export *export);
