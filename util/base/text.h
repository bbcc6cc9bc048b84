/* Small jobs on strings. */
#pragma once

#include "util/base/buffer.h"

static inline bool text__equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text__starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/*
 * Adds a name from a recording or another program so that it stays text: control characters, and bytes that are not
 * UTF-8, become \xNN.
 */
void text__add_printable(struct buffer *buffer, const char *text, size_t length);

static inline void text__add_name(struct buffer *buffer, const char *name)
{
	text__add_printable(buffer, name, strlen(name));
}

/* The length of the UTF-8 character at `text`, or 0 if the bytes are not one. */
size_t text__character_length(const char *text, size_t left);

/* Whether a character of that length is a C0 or C1 control, or DEL. */
static inline bool text__is_control(const char *text, size_t length)
{
	return length == 1 ? text[0] < ' ' || text[0] == 0x7f
			   : length == 2 && (u8)text[0] == 0xc2 && (u8)text[1] < 0xa0;
}

/* Each parses all of `text` as a decimal number of at most `max`. */
bool text__to_u64(const char *text, u64 max, u64 *value);
/* With or without "0x". */
bool text__to_hex(const char *text, u64 *value);
/* Allows a fraction, and stores the number times 10^9. */
bool text__to_billionths(const char *text, u64 *value);

/* A number with s, ms, us or ns, or else in `plain_unit`, as nanoseconds. */
bool text__to_duration(const char *text, u64 plain_unit, u64 *value);
/* A number with B, K, M or G, in either case, or else in `plain_unit`, as bytes. */
bool text__to_size(const char *text, u64 plain_unit, u64 *value);
/* From 0 to 100, with or without a '%'. */
bool text__to_percent(const char *text, double *percent);

/* As strcspn, but passes over what is in single quotes. */
size_t text__span_unquoted(const char *text, const char *ends);

/* Cuts white space off the end, in place, and returns where the text starts. */
const char *text__trim(char *text);

/* How many typing mistakes turn one word into the other. */
size_t text__distance(const char *a, const char *b);

struct word_walk {
	char *copy, *rest;
};

static inline char *word_walk__next(struct word_walk *walk, const char *separators)
{
	return strtok_r(walk->rest ? NULL : walk->copy, separators, &walk->rest);
}

/* Walks the non-empty words of a copy of `text`, split at any of `separators`. */
#define for_each_word(word, text, separators)                                                                          \
	for (AUTO_FREE struct word_walk word##_walk = { .copy = memory__copy_string(text) }; !word##_walk.rest;)       \
		for (char *word; ((word) = word_walk__next(&word##_walk, separators));)

/* Returns true if `list`, which ends with NULL, has a string equal to `name`. */
static inline bool text__is_listed(const char *name, const char *const *list)
{
	while (*list && !text__equal(*list, name))
		list++;
	return *list;
}
