/* Says why addresses had no name, and what would give them one. */
#include "util/base/notice.h"
#include "util/object/debuginfod.h"
#include "util/object/kallsyms.h"
#include "util/object/object.h"

#define MAX_NAMES_IN_NOTICE 3

static const char *const reasons[] = {
	[OBJECT_MISSING] = "no readable ELF file is at that path. Give --symfs a directory with a copy",
	[OBJECT_CHANGED] =
		"another file has replaced the one that was recorded. Give --symfs a directory with that one, or record again",
	[OBJECT_STRIPPED] = "the symbols were stripped. Install the debug package",
	[OBJECT_OTHER_KERNEL] =
		"the recorded kernel is not the one that runs here. Give its symbols with --kallsyms or -k",
	[OBJECT_UNKNOWN_KERNEL] =
		"the recording does not say which kernel ran. If it was this one, add --kallsyms /proc/kallsyms",
	[OBJECT_NO_KERNEL_ADDRESS] =
		"the kernel's addresses were hidden from the recorder. Record again, or if the machine has not rebooted since, add --kallsyms /proc/kallsyms",
	[OBJECT_UNLOADED_MODULE] =
		"the module is not in kallsyms. Load it, or give --kallsyms a copy of /proc/kallsyms that lists it",
	[OBJECT_OTHER_VDSO] = "the recorded vdso is not known to be that of the kernel that runs here",
	[OBJECT_UNLISTED_JIT] =
		"it is JIT code that no perf map or jitdump lists. Ask the runtime for one, as with 'node --perf-basic-prof'",
	[OBJECT_FOREIGN_JIT] = "the perf map or jitdump is a link, or belongs to another user",
};

/* Returns the end of the reason: advice that helps only in some sessions. */
static const char *choose_advice(const struct object_store *store, enum object_problem problem, bool has_build_id)
{
	/* A capture never asks debuginfod, and has no -f. */
	if (store->sources.live)
		return ".";
	if (problem == OBJECT_FOREIGN_JIT && !store->sources.trusts_anyone)
		return ". -f reads it all the same.";
	if ((problem == OBJECT_MISSING || problem == OBJECT_STRIPPED) && has_build_id && !debuginfod__is_configured())
		return ", or set DEBUGINFOD_URLS.";
	return ".";
}

void object_store__report_problems(const struct object_store *store)
{
	pool__finish_errands(store->sources.pool);
	for (enum object_problem problem = OBJECT_FINE + 1; problem < ARRAY_SIZE(reasons); problem++) {
		AUTO_BUFFER(names);
		bool has_build_id = false;
		size_t count = 0;

		for_each_item(item, store) {
			const struct object *object = *item;

			if (!object->has_unnamed || object->problem != problem)
				continue;
			has_build_id |= object->is.file.build_id.size != 0;
			if (count++ < MAX_NAMES_IN_NOTICE)
				buffer__format(&names, "%s%s", names.count ? ", " : "",
					       object->jit ? object->is.name : object->is.path);
		}
		if (count > MAX_NAMES_IN_NOTICE)
			buffer__format(&names, " and %zu more", count - MAX_NAMES_IN_NOTICE);
		if (count)
			notice__post(NOTICE_WARNING, "no symbols for addresses in %s: %s%s", buffer__text(&names),
				     problem == OBJECT_HIDDEN ? kallsyms__why_hidden() : reasons[problem],
				     problem == OBJECT_HIDDEN ? "" : choose_advice(store, problem, has_build_id));
	}
}
