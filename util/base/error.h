/* The one way to fail: return a struct error, which the caller owns. NULL is success. */
#pragma once

#include "util/base/cleanup.h"
#include "util/base/types.h"

struct error {
	char *message;	 /* names the cause, the path and the offset, and what to do */
	int code;	 /* an errno value, or 0 */
	bool is_usage;	 /* the command line is at fault */
	char *quotation; /* the text that holds the mistake, or NULL */
	size_t column;	 /* of the mistake in it */
};

MUST_CHECK __attribute__((returns_nonnull)) struct error *error__new(const char *format, ...) PRINTF_LIKE(1, 2);
MUST_CHECK __attribute__((returns_nonnull)) struct error *error__usage(const char *format, ...) PRINTF_LIKE(1, 2);
/* The message is followed by the text of `code`. */
MUST_CHECK __attribute__((returns_nonnull)) struct error *error__system(int code, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* These pass NULL through. */
MUST_CHECK struct error *error__move(struct error *error, size_t nr_columns);
MUST_CHECK struct error *error__quote(struct error *error, const char *text);
MUST_CHECK struct error *error__prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
MUST_CHECK struct error *error__advise(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Returns `first` if it is an error, else `second`, and frees the other. */
MUST_CHECK struct error *error__first(struct error *first, struct error *second);
void error__free(struct error *error);

/* For a call whose failure is an answer, not a fault. */
static inline bool error__succeeded(struct error *error)
{
	bool succeeded = !error;

	error__free(error);
	return succeeded;
}

#define TRY(call)                                                                                                      \
	do {                                                                                                           \
		struct error *failure_ = (call);                                                                       \
		if (UNLIKELY(failure_))                                                                                \
			return failure_;                                                                               \
	} while (0)
