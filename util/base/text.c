#include "util/base/text.h"

#include "util/base/clock.h"

#include <ctype.h>
#include <errno.h>

#define BILLION UINT64_C(1000000000)

size_t text__character_length(const char *text, size_t left)
{
	static const u32 smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	u8 lead = (u8)text[0];

	if (lead < 0x80)
		return 1;
	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	u32 code = lead & (0x7fU >> length);

	if (lead < 0xc0 || lead > 0xf4 || length > left)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if (((u8)text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | ((u8)text[i] & 0x3f);
	}
	return code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : length;
}

static bool is_plain(char character)
{
	return (u8)(character - ' ') <= '~' - ' ';
}

void text__add_printable(struct buffer *buffer, const char *text, size_t length)
{
	for (const char *end = text + length; text < end;) {
		const char *plain = text;

		while (text < end && is_plain(*text))
			text++;
		buffer__add(buffer, plain, (size_t)(text - plain));
		if (text == end)
			return;
		size_t size = text__character_length(text, (size_t)(end - text));

		if (size && !text__is_control(text, size)) {
			buffer__add(buffer, text, size);
			text += size;
		} else {
			buffer__format(buffer, "\\x%02x", (u8)*text++);
		}
	}
}

bool text__to_u64(const char *text, u64 max, u64 *value)
{
	char *end;

	if (!isdigit((u8)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, 10);
	return !errno && !*end && *value <= max;
}

bool text__to_billionths(const char *text, u64 *value)
{
	size_t nr_whole = strspn(text, "0123456789");
	const char *fraction = text + nr_whole + (text[nr_whole] == '.');
	size_t nr_fraction = strspn(fraction, "0123456789");
	u64 whole = nr_whole ? strtoull(text, NULL, 10) : 0;

	if (fraction[nr_fraction] || nr_whole + nr_fraction == 0 || whole >= UINT64_MAX / BILLION)
		return false;
	*value = whole * BILLION;
	for (u64 unit = BILLION / 10; unit && *fraction; unit /= 10)
		*value += (u64)(*fraction++ - '0') * unit;
	return true;
}

bool text__to_duration(const char *text, u64 plain_unit, u64 *value)
{
	const struct {
		const char *suffix;
		u64 length;
	} units[] = { { "s", NSEC_PER_SEC }, { "ms", NSEC_PER_MSEC }, { "us", NSEC_PER_USEC }, { "µs", NSEC_PER_USEC },
		      { "ns", 1 },	     { "", plain_unit } };
	AUTO_FREE char *number = memory__string(text, strspn(text, "0123456789."));
	const char *suffix = text + strlen(number) + strspn(text + strlen(number), " ");

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!text__equal(suffix, units[i].suffix) || !text__to_billionths(number, value))
			continue;
		*value /= NSEC_PER_SEC / units[i].length;
		return true;
	}
	return false;
}

bool text__to_percent(const char *text, double *percent)
{
	AUTO_FREE char *number = memory__string(text, strcspn(text, "%"));
	u64 billionths;

	if (strlen(text) > strlen(number) + 1 || !text__to_billionths(number, &billionths) ||
	    billionths > 100 * BILLION)
		return false;
	*percent = (double)billionths / BILLION;
	return true;
}

const char *text__trim(char *text)
{
	for (size_t length = strlen(text); length && isspace((u8)text[length - 1]);)
		text[--length] = '\0';
	return text + strspn(text, " \t");
}

size_t text__distance(const char *a, const char *b)
{
	size_t height = strlen(a) + 1, width = strlen(b) + 1;
	AUTO_FREE size_t *costs = NEW_ARRAY(size_t, height * width);

	for (size_t i = 0; i < height; i++) {
		for (size_t j = 0; j < width; j++) {
			size_t *cost = &costs[i * width + j];

			if (!i || !j) {
				*cost = i + j;
				continue;
			}
			*cost = MIN(MIN(*(cost - width), *(cost - 1)) + 1,
				    *(cost - width - 1) + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				*cost = MIN(*cost, *(cost - 2 * width - 2) + 1);
		}
	}
	return costs[height * width - 1];
}

bool text__to_hex(const char *text, u64 *value)
{
	text += strncasecmp(text, "0x", 2) ? 0 : 2;
	*value = strtoull(text, NULL, 16);
	return *text && !text[strspn(text, "0123456789abcdefABCDEF")] &&
	       strlen(text + strspn(text, "0")) <= 2 * sizeof(*value);
}

bool text__to_size(const char *text, u64 plain_unit, u64 *value)
{
	static const char *const suffixes[] = { "", "b", "k", "kb", "m", "mb", "g", "gb" };
	AUTO_FREE char *digits = memory__string(text, strspn(text, "0123456789"));

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		u64 unit = i ? UINT64_C(1) << 10 * (i / 2) : plain_unit;

		if (!strcasecmp(text + strlen(digits), suffixes[i]) && unit &&
		    text__to_u64(digits, UINT64_MAX / unit, value)) {
			*value *= unit;
			return true;
		}
	}
	return false;
}

size_t text__span_unquoted(const char *text, const char *ends)
{
	size_t length = 0;

	for (bool is_quoted = false; text[length] && (is_quoted || !strchr(ends, text[length])); length++)
		is_quoted ^= text[length] == '\'';
	return length;
}
