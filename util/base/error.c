#include "util/base/error.h"

#include <string.h>

#include "util/base/memory.h"

#define FORMAT_ARGUMENTS(format)                                                                                       \
	({                                                                                                             \
		va_list arguments;                                                                                     \
		va_start(arguments, format);                                                                           \
		char *formatted = memory__vformat(format, arguments);                                                  \
		va_end(arguments);                                                                                     \
		formatted;                                                                                             \
	})

static struct error *create(char *message, int code, bool is_usage)
{
	struct error *error = NEW(struct error);

	error->message = message;
	error->code = code;
	error->is_usage = is_usage;
	return error;
}

struct error *error__new(const char *format, ...)
{
	return create(FORMAT_ARGUMENTS(format), 0, false);
}

struct error *error__usage(const char *format, ...)
{
	return create(FORMAT_ARGUMENTS(format), 0, true);
}

struct error *error__system(int code, const char *format, ...)
{
	AUTO_FREE char *what = FORMAT_ARGUMENTS(format);

	return create(memory__format("%s: %s", what, strerror(code)), code, false);
}

struct error *error__prefix(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	AUTO_FREE char *prefix = FORMAT_ARGUMENTS(format);
	AUTO_FREE char *cause = error->message;

	error->message = memory__format("%s: %s", prefix, cause);
	return error;
}

struct error *error__advise(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	AUTO_FREE char *advice = FORMAT_ARGUMENTS(format);
	AUTO_FREE char *cause = error->message;

	error->message = memory__format("%s. %s", cause, advice);
	return error;
}

struct error *error__first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error__free(second);
	return first;
}

struct error *error__move(struct error *error, size_t nr_columns)
{
	if (error)
		error->column += nr_columns;
	return error;
}

struct error *error__quote(struct error *error, const char *text)
{
	if (error)
		error->quotation = memory__copy_string(text);
	return error;
}

void error__free(struct error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error->quotation);
	free(error);
}
