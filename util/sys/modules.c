#include "util/sys/modules.h"

#include <stdio.h>

#include "util/base/text.h"
#include "util/sys/kernel-files.h"

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(((const struct module *)left)->start, ((const struct module *)right)->start);
}

/* From Linux 6.4 the listed size is that of all of a module's regions, although only its text is at the address. */
static void clip_overlaps(module_list *modules)
{
	if (modules->count)
		qsort(modules->items, modules->count, sizeof(*modules->items), compare_starts);
	for (size_t i = 1; i < modules->count; i++) {
		struct module *below = &modules->items[i - 1];

		below->size = MIN(below->size, modules->items[i].start - below->start);
	}
}

bool modules__list(module_list *modules)
{
	AUTO_BUFFER(contents);
	bool shows_addresses = true;

	if (!error__succeeded(procfs__load(&contents, "modules")))
		return true;
	/* name size users dependents state address [taints] */
	for_each_word(line, contents.items, "\n") {
		struct module module;

		if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, module.name, &module.size, &module.start) !=
		    3)
			continue;
		if (module.start)
			vector__push(modules, module);
		else
			shows_addresses = false;
	}
	clip_overlaps(modules);
	return shows_addresses;
}

const struct module *modules__find(const module_list *modules, const char *dso_name)
{
	for_each_item(module, modules) {
		AUTO_FREE char *name = memory__format("[%s]", module->name);

		if (text__equal(name, dso_name))
			return module;
	}
	return NULL;
}
