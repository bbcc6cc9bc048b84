#include "util/sys/pmu.h"
#include "util/base/text.h"
#include "util/sys/kernel-files.h"
#include <fnmatch.h>

#define DEVICES "bus/event_source/devices"

char *pmu__read(const struct pmu *pmu, const char *folder, const char *name, const char *suffix)
{
	return strchr(name, '/') ? NULL : sysfs__read_line(DEVICES "/%s/%s/%s%s", pmu->name, folder, name, suffix);
}

static int compare_pmus(const void *left, const void *right)
{
	const struct pmu *a = left, *b = right;

	if (a->is_core != b->is_core)
		return COMPARE(b->is_core, a->is_core);
	return a->is_core && a->cpus.count && b->cpus.count ? COMPARE(a->cpus.items[0], b->cpus.items[0])
							    : strverscmp(a->name, b->name);
}

void pmu_list__read(pmu_list *pmus)
{
	AUTO_GLOB(found);

	sysfs__find(&found, DEVICES "/*");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct pmu pmu = { .name = memory__copy_string(basename(found.gl_pathv[i])) };
		AUTO_FREE char *type = pmu__read(&pmu, ".", "type", "");
		AUTO_FREE char *cores = pmu__read(&pmu, ".", "cpus", "");
		AUTO_FREE char *readers = pmu__read(&pmu, ".", "cpumask", "");

		if (cores || readers)
			error__free(id_set__parse_cpus(&pmu.cpus, cores ? cores : readers));
		pmu.type = type ? (u32)strtoul(type, NULL, 10) : UINT32_MAX;
		/* A kind of core may be all offline. */
		pmu.is_core = cores ? pmu.cpus.count > 0 : text__equal(pmu.name, "cpu");
		pmu.is_uncore = readers && !cores;
		vector__push(pmus, pmu);
	}
	if (pmus->count)
		qsort(pmus->items, pmus->count, sizeof(*pmus->items), compare_pmus);
}

void pmu_list__free(pmu_list *pmus)
{
	for_each_item(pmu, pmus) {
		free(pmu->name);
		vector__free(&pmu->cpus);
	}
	vector__free(pmus);
}

bool pmu__matches(const struct pmu *pmu, const char *pattern)
{
	AUTO_FREE char *family = memory__format("?(uncore_)%s?(_+([0-9a-f]))", pattern);

	return !fnmatch(pmu->is_core ? pattern : family, pmu->name, FNM_EXTMATCH);
}

void pmu__visit(const struct pmu *pmu, const char *folder, pmu_name_visitor *visit, void *context)
{
	AUTO_GLOB(found);

	sysfs__find(&found, DEVICES "/%s/%s/*", pmu->name, folder);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = basename(found.gl_pathv[i]);

		/* NAME.scale and the like describe an event. */
		if (fnmatch("*.@(scale|unit|snapshot|per-pkg)", name, FNM_EXTMATCH))
			visit(context, name);
	}
}
