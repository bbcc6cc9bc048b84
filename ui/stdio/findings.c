#include "ui/stdio/findings.h"

#include "ui/output.h"
#include "util/base/text.h"

struct error *findings__print(const finding_list *findings, enum output_format format)
{
	AUTO_EXPORT(export, format);
	AUTO_BUFFER(out);

	for_each_item(finding, findings) {
		if (format == FORMAT_TEXT) {
			buffer__format(&out, "%-4s%-19s", finding->is_fine ? "yes" : "no", finding->topic);
			text__add_name(&out, finding->detail);
			buffer__add_char(&out, '\n');
			continue;
		}
		export__text(&export, "topic", finding->topic);
		export__boolean(&export, "ok", finding->is_fine);
		export__text(&export, "detail", finding->detail);
		TRY(export__end_row(&export));
	}
	return format == FORMAT_TEXT ? output__flush(&out) : export__end_table(&export);
}
