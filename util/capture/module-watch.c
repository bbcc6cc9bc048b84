#include "util/capture/module-watch.h"

#include "util/base/text.h"
#include "util/capture/synthesize.h"
#include "util/sys/kernel-files.h"

/* One pread(), where /proc/modules would take the module lock and format every module. Returns 0 on failure. */
static u64 read_seqnum(const struct module_watch *watch)
{
	char text[32] = "";

	return pread(watch->seqnum_fd, text, sizeof(text) - 1, 0) > 0 ? strtoull(text, NULL, 10) : 0;
}

static bool contains_module(const module_list *modules, const struct module *module)
{
	for_each_item(other, modules) {
		if (other->start == module->start && text__equal(other->name, module->name))
			return true;
	}
	return false;
}

static void add_new_modules(struct module_watch *watch, const struct event *event, u64 time, struct buffer *out)
{
	AUTO_FREE module_list previous = watch->modules;

	watch->modules = (module_list){ 0 };
	modules__list(&watch->modules);
	for_each_item(module, &watch->modules) {
		if (!contains_module(&previous, module))
			synthesize__module(event, module, time, out);
	}
}

struct module_watch *module_watch__start(const struct event *event, struct buffer *out)
{
	AUTO_FREE char *path = memory__format("%s/kernel/uevent_seqnum", sysfs__root());
	struct module_watch *watch = NEW(struct module_watch);

	watch->seqnum_fd = file__open_regular(path);
	watch->seqnum = read_seqnum(watch);
	add_new_modules(watch, event, 0, out);
	return watch;
}

void module_watch__poll(struct module_watch *watch, const struct event *event, u64 time, struct buffer *out)
{
	if (!watch)
		return;

	u64 seqnum = read_seqnum(watch);

	if (seqnum == watch->seqnum)
		return;
	watch->seqnum = seqnum;
	add_new_modules(watch, event, time, out);
}

void module_watch__free(struct module_watch *watch)
{
	if (!watch)
		return;
	cleanup__close(&watch->seqnum_fd);
	vector__free(&watch->modules);
	free(watch);
}
