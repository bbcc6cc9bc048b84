/* Things the user should know that are not failures. util/ posts them; the program decides how to show them. */
#pragma once

#include "util/base/types.h"

enum notice_level {
	NOTICE_INFO,
	NOTICE_WARNING,
	NOTICE_LOSS, /* data is missing: shown even under --quiet */
};

typedef void notice_handler(enum notice_level level, const char *message);

typedef void progress_handler(u64 done, u64 total);

void notice__set_handlers(notice_handler *on_notice, progress_handler *on_progress);
/* In bytes of input. A total of 0 is not known. */
void notice__progress(u64 done, u64 total);
void notice__post(enum notice_level level, const char *format, ...) PRINTF_LIKE(2, 3);
