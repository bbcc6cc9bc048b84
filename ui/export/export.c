#include "ui/export/export.h"

#include <math.h>

#include "ui/output.h"
#include "util/base/text.h"

struct error *export__parse_format(const struct option *option, const char *argument, bool negated)
{
	return option__find_choice(option, argument, (enum output_format *)option->value);
}

void export__add_json_string(struct buffer *out, const char *text)
{
	buffer__add_char(out, '"');
	for (size_t left = strlen(text), length; left; text += length, left -= length) {
		u8 first = (u8)text[0];

		length = text__character_length(text, left);
		if (!length)
			buffer__add_text(out, "\\ufffd");
		else if (first == '"' || first == '\\')
			buffer__add(out, (char[]){ '\\', text[0] }, 2);
		else if (text__is_control(text, length))
			buffer__format(out, "\\u%04x", (u8)text[length - 1]);
		else
			buffer__add(out, text, length);
		length = MAX(length, 1);
	}
	buffer__add_char(out, '"');
}

static void add_csv_text(struct buffer *out, const char *text)
{
	char first = text[strspn(text, " ")];
	bool needs_quotes = strpbrk(text, ",\";");

	if (needs_quotes)
		buffer__add_char(out, '"');
	if (first && strchr("=+-@", first))
		buffer__add_char(out, '\'');
	for (size_t length; *text; text += length) {
		length = strcspn(text, "\"");
		text__add_printable(out, text, length);
		if (text[length]) {
			buffer__add_text(out, "\"\"");
			length++;
		}
	}
	if (needs_quotes)
		buffer__add_char(out, '"');
}

static struct buffer *begin_cell(struct export *export, const char *name)
{
	bool is_first = export->nr_cells++ == 0;

	if (!is_first)
		buffer__add_char(&export->row, ',');
	if (export->format == FORMAT_JSON) {
		export__add_json_string(&export->row, name);
		buffer__add_char(&export->row, ':');
	} else if (!export->has_header) {
		buffer__add_text(&export->names, is_first ? "" : ",");
		add_csv_text(&export->names, name);
	}
	return &export->row;
}

void export__text(struct export *export, const char *name, const char *text)
{
	struct buffer *row = begin_cell(export, name);

	if (export->format == FORMAT_CSV)
		add_csv_text(row, text ? text : "");
	else if (text)
		export__add_json_string(row, text);
	else
		buffer__add_text(row, "null");
}

void export__unsigned(struct export *export, const char *name, u64 value)
{
	buffer__add_decimal(begin_cell(export, name), value, 0, ' ');
}

void export__signed(struct export *export, const char *name, s64 value)
{
	buffer__add_signed(begin_cell(export, name), value, 0);
}

void export__optional(struct export *export, const char *name, s64 value, bool is_known)
{
	if (is_known)
		export__signed(export, name, value);
	else
		export__text(export, name, NULL);
}

void export__real(struct export *export, const char *name, double value)
{
	if (isfinite(value))
		buffer__format(begin_cell(export, name), "%.15g", value);
	else
		export__text(export, name, NULL);
}

void export__boolean(struct export *export, const char *name, bool value)
{
	buffer__add_text(begin_cell(export, name), value ? "true" : "false");
}

void export__end_header(struct export *export)
{
	if (export->format == FORMAT_CSV && !export->has_header)
		buffer__format(&export->out, "%s\n", buffer__text(&export->names));
	export->has_header = true;
	export->row.count = export->nr_cells = 0;
}

struct error *export__end_row(struct export *export)
{
	size_t size = export->row.count;
	bool is_json = export->format == FORMAT_JSON;

	export__end_header(export);
	if (is_json) {
		buffer__add_char(&export->out, export->nr_rows ? ',' : '[');
		buffer__add_text(&export->out, export->is_one_line ? "{" : "\n{");
	}
	buffer__add(&export->out, export->row.items, size);
	buffer__add_char(&export->out, is_json ? '}' : '\n');
	export->nr_rows++;
	return output__flush_some(&export->out);
}

struct error *export__end_table(struct export *export)
{
	if (export->format == FORMAT_JSON)
		buffer__add_text(&export->out, !export->nr_rows ? "[]\n" : export->is_one_line ? "]\n" : "\n]\n");
	export->nr_rows = 0;
	return output__flush(&export->out);
}

void export__free(struct export *export)
{
	buffer__free(&export->out);
	buffer__free(&export->row);
	buffer__free(&export->names);
}
