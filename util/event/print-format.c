#include "util/event/print-format.h"

#include <ctype.h>

#include "util/base/text.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef VECTOR(char *) argument_list;

static const char *skip_quoted(const char *at)
{
	for (char quote = *at++; *at && *at != quote; at++)
		at += at[0] == '\\' && at[1];
	return at + (*at != '\0');
}

/* Splits at the commas that are outside quotes and brackets. */
static void split_arguments(const char *text, struct arena *arena, argument_list *arguments)
{
	while (*(text += strspn(text, " \n"))) {
		const char *end = text;

		for (int depth = 0; *end && *end != '\n' && (*end != ',' || depth);) {
			depth += (strchr("({[", *end) != NULL) - (strchr(")}]", *end) != NULL);
			end = *end == '"' || *end == '\'' ? skip_quoted(end) : end + 1;
		}
		vector__push(arguments, arena__copy(arena, text, (size_t)(end - text)));
		text = end + (*end != '\0');
	}
}

static bool skip(const char **text, const char *prefix)
{
	if (!text__starts_with(*text, prefix))
		return false;
	*text += strlen(prefix);
	return true;
}

/* The field of "REC->NAME" or "__get_str(NAME)", under any parentheses and casts that change nothing. */
static struct tracepoint_field plain_field(const struct tracepoint *tracepoint, const char *argument)
{
	while (skip(&argument, "(unsigned long long)") || skip(&argument, "(unsigned long)") || skip(&argument, "(") ||
	       skip(&argument, " "))
		continue;
	bool is_dynamic = skip(&argument, "__get_str(");

	if (!is_dynamic && !skip(&argument, "REC->"))
		return (struct tracepoint_field){ 0 };
	AUTO_FREE char *name = memory__string(argument, strspn(argument, WORD_CHARACTERS));
	const char *rest = argument + strlen(name);
	struct tracepoint_field field = tracepoint__field(tracepoint, name);

	return rest[strspn(rest, ") ")] || field.is_dynamic != is_dynamic ? (struct tracepoint_field){ 0 } : field;
}

/* `spec` is what follows the '%', such as "03d". */
static void classify(const struct tracepoint *tracepoint, const char *spec, const char *argument,
		     struct print_piece *piece)
{
	char *size;

	piece->field = plain_field(tracepoint, argument);
	piece->fill = *spec == '0' ? '0' : ' ';
	piece->width = (u32)strtoul(spec, &size, 10);
	piece->kind = PIECE_COMPLEX;
	if (!piece->field.size || !isalnum((u8)*spec) || piece->width > 64)
		return;
	if (text__equal(spec, "s") && piece->field.is_text)
		piece->kind = PIECE_TEXT;
	if (text__equal(spec, "p") && !piece->field.is_array)
		piece->kind = PIECE_POINTER;
	const char *letter = size;

	piece->bits = skip(&letter, "ll") || skip(&letter, "L") || skip(&letter, "l") ? 64 : 32;
	if (!piece->field.is_array && letter[0] && !letter[1])
		piece->kind = *letter == 'd'   ? PIECE_SIGNED
			      : *letter == 'u' ? PIECE_UNSIGNED
			      : *letter == 'x' ? PIECE_HEX
					       : piece->kind;
}

/* How long the conversion after a '%' is, and how many arguments it takes. */
static size_t measure_spec(const char *spec, size_t *nr_arguments)
{
	size_t length = strspn(spec, "0123456789#-+ .*hlLzZ");

	*nr_arguments = 1;
	for (size_t i = 0; i < length; i++)
		*nr_arguments += spec[i] == '*';
	if (spec[length] != 'p')
		return spec[length] && strchr("diuxXos", spec[length]) ? length + 1 : 0;
	/* The kernel's extensions, such as %pI4, are letters and digits. */
	while (isalnum((u8)spec[length]))
		length++;
	return length;
}

static bool split(const struct tracepoint *tracepoint, const argument_list *arguments, struct arena *arena,
		  print_piece_list *pieces)
{
	char *at = arguments->count ? arguments->items[0] : NULL;
	size_t next = 1, nr_arguments;

	if (!at || at[0] != '"' || *skip_quoted(at) || strlen(at) < 2 || strchr(at, '\\') || strstr(at, "%%"))
		return false;
	at++;
	at[strlen(at) - 1] = '\0';
	for (char *percent; (percent = strchr(at, '%')); next += nr_arguments) {
		struct print_piece piece = { .literal = at, .literal_size = (size_t)(percent - at) };
		size_t length = measure_spec(percent + 1, &nr_arguments);
		AUTO_FREE char *spec = memory__string(percent + 1, length);
		AUTO_BUFFER(source);

		if (!length || next + nr_arguments > arguments->count)
			return false;
		classify(tracepoint, spec, arguments->items[next], &piece);
		buffer__format(&source, "\"%%%s\"", spec);
		for (size_t i = 0; i < nr_arguments; i++)
			buffer__format(&source, ", %s", arguments->items[next + i]);
		piece.source = arena__copy(arena, source.items, source.count);
		vector__push(pieces, piece);
		at = percent + 1 + length;
	}
	vector__push(pieces, (struct print_piece){ .literal = at, .literal_size = strlen(at) });
	return true;
}

void print_format__split(const struct tracepoint *tracepoint, const char *format, struct arena *arena,
			 print_piece_list *pieces)
{
	AUTO_FREE argument_list arguments = { 0 };
	bool is_printable = true;

	for (const char *at = format; *at; at++)
		is_printable &= (*at >= ' ' && *at <= '~') || (*at == '\n' && !at[1]);
	split_arguments(format, arena, &arguments);
	if (is_printable && tracepoint__has_print_format(tracepoint) && split(tracepoint, &arguments, arena, pieces))
		return;
	pieces->count = 0;
	vector__push(pieces, (struct print_piece){ .kind = PIECE_COMPLEX, .source = format });
}

static bool is_word_character(char character)
{
	return character && strchr(WORD_CHARACTERS, character);
}

bool print_format__mentions(const char *source, const char *name)
{
	for (const char *at = source; *name && (at = strstr(at, name)); at++) {
		if ((at == source || !is_word_character(at[-1])) && !is_word_character(at[strlen(name)]))
			return true;
	}
	return false;
}
