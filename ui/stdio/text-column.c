#include "ui/stdio/hist-table.h"

#include "util/base/text.h"

#define UTF8_CONTINUATION(byte) (((u8)(byte)&0xc0) == 0x80)

struct text_column text_column__start(const struct sort_key *key)
{
	return (struct text_column){ .key = key, .width = MAX(strlen(key->title), key->min_width) };
}

void text_column__fit(struct text_column *column, const struct sort_value *value, struct buffer *scratch)
{
	scratch->count = 0;
	sort_key__format(column->key, value, scratch);
	size_t width = sort_key__width(column->key, value, scratch->count);

	column->width = MAX(column->width, width);
}

static void align(const struct text_column *column, size_t start, bool may_cut, bool ends_line, struct buffer *out)
{
	if (may_cut && out->count - start > column->width) {
		for (out->count = start + column->width;
		     out->count > start && UTF8_CONTINUATION(out->items[out->count]);)
			out->count--;
	}
	if (column->key->alignment == ALIGN_RIGHT)
		buffer__align_right(out, start, column->width);
	else if (column->key->alignment == ALIGN_LEFT || !ends_line)
		buffer__pad(out, start, column->width);
}

void text_column__replace_separator(struct buffer *out, size_t start, const char *separator)
{
	for (size_t i = start; separator && i < out->count; i++) {
		if (out->items[i] == *separator)
			out->items[i] = '.';
	}
}

void text_column__add(const struct text_column *column, const struct sort_value *value, const char *separator,
		      bool ends_line, struct buffer *out)
{
	size_t start = out->count;

	sort_key__format(column->key, value, out);
	text_column__replace_separator(out, start, separator);
	align(column, start, value->text || !column->key->is_number, ends_line, out);
}

void text_column__add_title(const struct text_column *column, const char *separator, struct buffer *out)
{
	size_t start = out->count;

	text__add_name(out, column->key->title);
	text_column__replace_separator(out, start, separator);
	align(column, start, true, false, out);
}
