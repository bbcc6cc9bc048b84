#include "ui/manual.h"

#include <libgen.h>
#include <unistd.h>

#include "util/base/notice.h"
#include "util/base/text.h"

static bool is_topic(const char *name)
{
	bool is_found = false;

	for_each_word(topic, MANUAL_TOPICS, " ")
		is_found |= text__equal(topic, name);
	return is_found;
}

struct error *manual__open(const char *name)
{
	/* From the binary: in an installation, and in a checkout. */
	static const char *const roots[] = { "../share/man", "build/man" }, *const endings[] = { "", ".gz" };
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	const char *folder = self ? dirname(self) : "";
	bool is_whole = text__equal(name, "prof");
	int section = is_topic(name) ? 7 : 1;

	for (size_t i = 0; i < ARRAY_SIZE(roots) * ARRAY_SIZE(endings); i++) {
		AUTO_FREE char *path =
			memory__format("%s/%s/man%d/%s%s.%d%s", folder, roots[i / ARRAY_SIZE(endings)], section,
				       is_whole ? "" : "prof-", name, section, endings[i % ARRAY_SIZE(endings)]);

		if (access(path, R_OK))
			continue;
		execlp("man", "man", "-l", path, NULL);
		notice__post(NOTICE_INFO, "the manual needs man, from the package man-db");
	}
	return section == 7
		       ? error__new("cannot open the page prof-%s(7). Its source is Documentation/%s.md.", name, name)
		       : NULL;
}
