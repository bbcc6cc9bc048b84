#include "util/event/source.h"

#include <ctype.h>

#include "util/base/notice.h"
#include "util/event/record.h"

static bool is_text(const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (!isprint(bytes[i]) && !isspace(bytes[i]))
			return false;
	}
	return size >= RECORD_HEADER_SIZE;
}

struct error *source__check_tail(const struct source *source, const void *bytes, size_t size)
{
	if (!size || source->may_end_midway)
		return NULL;
	if (!is_text(bytes, size))
		return error__new("it is cut short or damaged: it ends %zu bytes into a record", size);
	/* "record -o - > file 2>&1" leaves the recorder's summary there. */
	notice__post(NOTICE_WARNING, "passed over %zu bytes of text after the last record", size);
	return NULL;
}
