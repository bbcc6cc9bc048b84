#include "util/base/notice.h"

#include "util/base/memory.h"

static notice_handler *show_notice;
static progress_handler *show_progress;

void notice__set_handlers(notice_handler *on_notice, progress_handler *on_progress)
{
	show_notice = on_notice;
	show_progress = on_progress;
}

void notice__progress(u64 done, u64 total)
{
	if (show_progress)
		show_progress(done, total);
}

void notice__post(enum notice_level level, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *message = memory__vformat(format, arguments);
	va_end(arguments);
	if (show_notice)
		show_notice(level, message);
}
