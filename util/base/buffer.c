#include "util/base/buffer.h"

#include <stdio.h>

#include "util/base/clock.h"

#define TYPICAL_LINE 256
#define USUAL_WIDTH 16

void buffer__align_right(struct buffer *buffer, size_t start, size_t width)
{
	size_t length = buffer->count - start;

	if (length >= width)
		return;
	buffer__pad(buffer, start, width);
	memmove(buffer->items + start + width - length, buffer->items + start, length);
	memset(buffer->items + start, ' ', width - length);
}

void buffer__add_padded(struct buffer *buffer, const char *text, size_t unit)
{
	size_t length = strlen(text);

	buffer__add(buffer, text, length);
	buffer__fill(buffer, '\0', ROUND_UP(length + 1, unit) - length);
}

void buffer__format(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = TYPICAL_LINE;;) {
		va_list arguments;

		va_start(arguments, format);
		int printed = vsnprintf(buffer__room(buffer, room), room, format, arguments);
		va_end(arguments);
		size_t length = (size_t)MAX(printed, 0);

		if (length < room) {
			buffer->count += length;
			return;
		}
		room = length + 1;
	}
}

/* Adds the room for a number, filled, and returns its end. */
static ALWAYS_INLINE char *add_filled(struct buffer *buffer, size_t nr_digits, size_t width, char fill)
{
	size_t length = MAX(nr_digits, width);
	char *start = buffer__room(buffer, length + USUAL_WIDTH);

	/* A fixed size needs no call. */
	memset(start, fill, USUAL_WIDTH);
	if (UNLIKELY(width > USUAL_WIDTH))
		memset(start, fill, width);
	buffer->count += length;
	return start + length;
}

static ALWAYS_INLINE size_t count_digits(u64 value)
{
	size_t count = 1;

	for (; value >= 10000; value /= 10000)
		count += 4;
	return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

#define TEN(first) first "0" first "1" first "2" first "3" first "4" first "5" first "6" first "7" first "8" first "9"

void buffer__add_decimal(struct buffer *buffer, u64 value, size_t width, char fill)
{
	static const char pairs[] =
		TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6") TEN("7") TEN("8") TEN("9");
	char *at = add_filled(buffer, count_digits(value), width, fill);

	for (; value >= 100; value /= 100)
		memcpy(at -= 2, &pairs[value % 100 * 2], 2);
	if (value >= 10)
		memcpy(at - 2, &pairs[value * 2], 2);
	else
		at[-1] = (char)('0' + value);
}

void buffer__add_signed(struct buffer *buffer, s64 value, size_t width)
{
	if (value < 0)
		buffer__format(buffer, "%*" PRId64, (int)width, value);
	else
		buffer__add_decimal(buffer, (u64)value, width, ' ');
}

void buffer__add_hex(struct buffer *buffer, u64 value, size_t width, char fill)
{
	char *at = add_filled(buffer, (size_t)(67 - __builtin_clzll(value | 1)) / 4, width, fill);

	do
		*--at = "0123456789abcdef"[value % 16];
	while (value /= 16);
}

void buffer__add_time(struct buffer *buffer, u64 time, size_t width, bool has_nanoseconds)
{
	buffer__add_decimal(buffer, time / NSEC_PER_SEC, width, ' ');
	buffer__add_char(buffer, '.');
	if (has_nanoseconds)
		buffer__add_decimal(buffer, time % NSEC_PER_SEC, 9, '0');
	else
		buffer__add_decimal(buffer, time % NSEC_PER_SEC / NSEC_PER_USEC, 6, '0');
}

void buffer__add_fixed(struct buffer *buffer, double value, size_t width, u32 decimals)
{
	u64 unit = 1;

	for (u32 i = 0; i < decimals; i++)
		unit *= 10;
	double scaled = value * (double)unit + 0.5;
	u64 rounded = value >= 0 && scaled < 1e12 ? (u64)scaled : 0;
	double past = scaled - (double)rounded;

	/* Near a tie, only printf's exact arithmetic gives printf's answer. */
	if (!(value >= 0 && past > 1e-3 && past < 1 - 1e-3) || !decimals) {
		buffer__format(buffer, "%*.*f", (int)width, (int)decimals, value);
		return;
	}
	buffer__add_decimal(buffer, rounded / unit, width > decimals ? width - decimals - 1 : 0, ' ');
	buffer__add_char(buffer, '.');
	buffer__add_decimal(buffer, rounded % unit, decimals, '0');
}
