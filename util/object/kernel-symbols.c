#include "util/object/kernel-symbols.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/object/elf-symbols.h"
#include "util/object/kallsyms.h"
#include "util/object/object-files.h"
#include "util/sys/modules.h"

#define MODULE_ALIGNMENT 4096
#define MAX_MODULE_SIZE (UINT64_C(1) << 30)

struct module_target {
	struct object *object;
	u64 start, size; /* as loaded now */
};

struct reading {
	struct object *kernel; /* NULL if only modules are wanted */
	u64 anchor;	       /* where this file has the kernel's anchor */
	u64 text_end;
	bool is_from_user;
	VECTOR(struct module_target) modules;
};

static bool has_build_id(const struct object_store *store)
{
	return store->kernel && store->kernel->is.file.build_id.size;
}

bool kernel_symbols__is_running_kernel(const struct object_store *store)
{
	struct utsname system;

	if (has_build_id(store)) {
		struct build_id running = kallsyms__running_build_id();

		return build_id__equal(&running, &store->kernel->is.file.build_id);
	}
	return !uname(&system) && text__equal(system.release, store->sources.kernel_release);
}

/* For a kernel that is not taken for the running one: it is another, or the recording does not say. */
static enum object_problem classify_mismatch(const struct object_store *store)
{
	return has_build_id(store) || *store->sources.kernel_release ? OBJECT_OTHER_KERNEL : OBJECT_UNKNOWN_KERNEL;
}

static void add_symbol(struct object *object, const struct kallsyms_entry *entry, u64 start, u64 end)
{
	char type = (char)(entry->type | ('a' - 'A'));

	if ((type != 't' && type != 'w') || entry->name[0] == '$')
		return;
	vector__push(&object->symbols,
		     (struct symbol){ .start = start,
				      .end = end,
				      .raw_name = arena__copy(&object->symbols.names, entry->name, entry->name_length),
				      .is_unsized = true });
}

static bool take_entry(void *context, const struct kallsyms_entry *entry)
{
	struct reading *reading = context;

	if (entry->module) {
		for_each_item(module, &reading->modules) {
			if (entry->address - module->start < module->size &&
			    text__equal(entry->module, module->object->is.name))
				add_symbol(module->object, entry, entry->address - module->start, module->size);
		}
	} else if (reading->kernel && !reading->text_end) {
		/* Without a recorded anchor, any address shows that the file does not hide them. */
		if (!reading->anchor &&
		    (!reading->kernel->is.anchor || text__equal(entry->name, reading->kernel->is.anchor_name)))
			reading->anchor = entry->address;
		if (entry->name_length == strlen(KERNEL_TEXT_END) && text__equal(entry->name, KERNEL_TEXT_END))
			reading->text_end = entry->address;
		else
			add_symbol(reading->kernel, entry, entry->address, UINT64_MAX);
	}
	return reading->modules.count || !reading->text_end;
}

/*
 * Returns false, and leaves no symbols, if the file or the recording does not say where the kernel is. For such a
 * recording, a file from the user is taken to be of the same boot.
 */
static bool finish_kernel(struct reading *reading)
{
	struct object *kernel = reading->kernel;
	u64 shift = kernel->is.anchor ? kernel->is.anchor - reading->anchor : 0;

	if (!reading->anchor || (!kernel->is.anchor && !reading->is_from_user))
		symbol_table__free(&kernel->symbols);
	for_each_item(symbol, &kernel->symbols) {
		symbol->start += shift;
		symbol->end = reading->text_end ? reading->text_end + shift : UINT64_MAX;
	}
	symbol_table__finish(&kernel->symbols);
	return kernel->symbols.count;
}

static bool load_from_list(struct object *kernel, const char *path, bool is_from_user)
{
	struct reading reading = { .kernel = kernel, .is_from_user = is_from_user };

	if (!path)
		return false;
	kallsyms__visit(path, take_entry, &reading);
	return finish_kernel(&reading);
}

static bool load_from_vmlinux(const struct object_store *store, struct object *kernel)
{
	elf_symbols__load(store, kernel);
	return kernel->symbols.count;
}

/* What the user gave comes first, and then perf's copy, which is far quicker to read than the kernel's own list. */
static bool load_from_files(const struct object_store *store, struct object *kernel, bool is_running)
{
	const struct symbol_options *options = &store->sources.options;
	struct build_id id =
		!kernel->is.file.build_id.size && is_running ? kallsyms__running_build_id() : kernel->is.file.build_id;
	AUTO_FREE char *cached = object_files__cache_path(store, &id, "kallsyms");

	if (load_from_list(kernel, options->kallsyms, true))
		return true;
	if (options->kallsyms)
		notice__post(NOTICE_WARNING, "%s is not used: it has no address for %s", options->kallsyms,
			     kernel->is.anchor_name);
	if (options->vmlinux && load_from_vmlinux(store, kernel))
		return true;
	if (options->vmlinux)
		notice__post(NOTICE_WARNING, "%s is not used: it is not the recorded kernel, or has no symbols",
			     options->vmlinux);
	return load_from_list(kernel, cached, false) ||
	       (!is_running && !options->vmlinux && load_from_vmlinux(store, kernel));
}

/* A list that the user gave comes with no list of modules. Each starts on the page of its first function. */
static bool note_module(void *context, const struct kallsyms_entry *entry)
{
	module_list *modules = context;
	struct module listed = { .start = entry->address / MODULE_ALIGNMENT * MODULE_ALIGNMENT,
				 .size = MAX_MODULE_SIZE };

	if (!entry->module || (entry->type != 't' && entry->type != 'T'))
		return true;
	snprintf(listed.name, sizeof(listed.name), "%.*s", (int)strcspn(entry->module + 1, "]"), entry->module + 1);
	if (modules->count && text__equal(vector__last(modules)->name, listed.name))
		vector__last(modules)->start = MIN(vector__last(modules)->start, listed.start);
	else
		vector__push(modules, listed);
	return true;
}

static void add_module_target(struct reading *reading, struct object *object, const module_list *loaded)
{
	const struct module *module = modules__find(loaded, object->is.name);

	object->problem = module ? OBJECT_FINE : OBJECT_UNLOADED_MODULE;
	if (module)
		vector__push(&reading->modules,
			     (struct module_target){ .object = object, .start = module->start, .size = module->size });
}

void kernel_symbols__load(const struct object_store *store, const object_list *objects)
{
	const char *given = store->sources.options.kallsyms;
	AUTO_FREE module_list loaded = { 0 };
	struct reading reading = { 0 };

	if (!objects->count)
		return;

	bool is_running = kernel_symbols__is_running_kernel(store);
	bool are_modules_hidden = false;

	if (given)
		kallsyms__visit(given, note_module, &loaded);
	else
		are_modules_hidden = !modules__list(&loaded);
	for_each_item(item, objects) {
		struct object *object = *item;

		if (object->is.kind == OBJECT_KERNEL && load_from_files(store, object, is_running))
			continue;
		if (object->is.kind == OBJECT_MODULE && is_running && are_modules_hidden)
			object->problem = OBJECT_HIDDEN;
		else if (object->is.kind == OBJECT_MODULE && (is_running || given))
			add_module_target(&reading, object, &loaded);
		else if (is_running && !given && object == store->kernel)
			reading.kernel = object;
		else
			object->problem = classify_mismatch(store);
	}
	if (reading.kernel || reading.modules.count)
		kallsyms__visit(given, take_entry, &reading);
	if (reading.kernel && !finish_kernel(&reading) &&
	    (store->sources.options.vmlinux || !load_from_vmlinux(store, reading.kernel)))
		reading.kernel->problem = reading.anchor ? OBJECT_NO_KERNEL_ADDRESS : OBJECT_HIDDEN;
	for_each_item(module, &reading.modules)
		symbol_table__finish(&module->object->symbols);
	vector__free(&reading.modules);
}
