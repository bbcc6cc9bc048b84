/*
 * Allocation that does not return NULL. When memory runs out, the handler that the program set is called, and must
 * not return. So a size that comes from a file is checked before it gets here.
 */
#pragma once

#include <stdarg.h>

#include "util/base/cleanup.h"
#include "util/base/types.h"

#define NEVER_NULL __attribute__((returns_nonnull))

void memory__on_exhaustion(void (*handler)(void));

/*
 * For a short-lived analysis: freed memory is kept for reuse. Giving it back interrupts every other core, and taking it
 * again costs a fault a page.
 */
void memory__favor_speed(void);

/* Returns the heap's free pages to the kernel. */
void memory__trim_heap(void);

/* For what a library allocated. */
NEVER_NULL void *memory__checked(void *memory);

/* Zeroed, and aligned to a cache line if `size` is a multiple of one. */
NEVER_NULL void *memory__zeroed(size_t count, size_t size);
NEVER_NULL void *memory__resize(void *memory, size_t count, size_t size);
NEVER_NULL char *memory__string(const char *text, size_t max_length);
NEVER_NULL char *memory__copy_string(const char *text);
NEVER_NULL char *memory__format(const char *format, ...) PRINTF_LIKE(1, 2);
NEVER_NULL char *memory__vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

#define NEW(type) ((type *)memory__zeroed(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)memory__zeroed(count, sizeof(type)))
