#include "util/base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

static void (*exhaustion_handler)(void) = abort;

void memory__on_exhaustion(void (*handler)(void))
{
	exhaustion_handler = handler;
}

void memory__favor_speed(void)
{
	mallopt(M_MMAP_THRESHOLD, 16 << 20);
	mallopt(M_TRIM_THRESHOLD, INT32_MAX);
	mallopt(M_TOP_PAD, 4 << 20);
}

void memory__trim_heap(void)
{
	malloc_trim(0);
}

void *memory__checked(void *memory)
{
	if (!memory) {
		exhaustion_handler();
		abort();
	}
	return memory;
}

void *memory__zeroed(size_t count, size_t size)
{
	size_t total;

	if (size % CACHE_LINE || __builtin_mul_overflow(count, size, &total) || !total)
		return memory__checked(calloc(MAX(count, 1), MAX(size, 1)));
	return memset(memory__checked(aligned_alloc(CACHE_LINE, total)), 0, total);
}

void *memory__resize(void *memory, size_t count, size_t size)
{
	return memory__checked(reallocarray(memory, MAX(count, 1), size));
}

char *memory__string(const char *text, size_t max_length)
{
	return memory__checked(strndup(text, max_length));
}

char *memory__copy_string(const char *text)
{
	return memory__checked(strdup(text));
}

char *memory__vformat(const char *format, va_list arguments)
{
	char *text;

	return memory__checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *memory__format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = memory__vformat(format, arguments);
	va_end(arguments);
	return text;
}
