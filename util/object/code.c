#include "util/object/code.h"

#include <errno.h>
#include <fcntl.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/object/kallsyms.h"
#include "util/object/kernel-symbols.h"
#include "util/object/object-files.h"
#include "util/sys/kernel-files.h"
#include "util/sys/modules.h"

#define MAX_FUNCTION_SIZE (UINT64_C(16) << 20)

static bool read_at_address(const struct elf_file *file, u64 address, size_t size, struct code *code)
{
	AUTO_FREE segment_list segments = { 0 };

	elf_file__list_segments(file, &segments);
	code->machine = file->header.e_machine;
	for_each_item(segment, &segments) {
		if (address - segment->address >= segment->size)
			continue;

		u64 offset = address - segment->address + segment->offset;
		size_t image_size = 0;
		const char *image = file->image ? elf_rawfile(file->elf, &image_size) : NULL;

		size = (size_t)MIN(size, segment->size - (address - segment->address));
		if (!image)
			file__read_at(file->fd, buffer__room(&code->bytes, size), size, offset, &code->bytes.count);
		else if (offset < image_size)
			buffer__add(&code->bytes, image + offset, MIN(size, image_size - (size_t)offset));
		break;
	}
	return code->bytes.count;
}

struct anchor_search {
	const char *name;
	u64 address;
};

static bool find_anchor(void *context, const struct kallsyms_entry *entry)
{
	struct anchor_search *search = context;

	if (!text__equal(entry->name, search->name))
		return true;
	search->address = entry->address;
	return false;
}

/* Sets `address` to where `symbol`, of the kernel or a module, is in the running kernel. */
static struct error *find_running_address(const struct object *object, const struct symbol *symbol, u64 *address)
{
	AUTO_FREE module_list modules = { 0 };
	struct anchor_search search = { .name = object->is.anchor_name };

	if (object->is.kind == OBJECT_KERNEL) {
		kallsyms__visit(NULL, find_anchor, &search);
		*address = object->is.anchor ? symbol->start - object->is.anchor + search.address : symbol->start;
		return search.address ? NULL : error__new("%s", kallsyms__why_hidden());
	}
	modules__list(&modules);

	const struct module *module = modules__find(&modules, object->is.name);

	if (!module)
		return error__new("/proc/modules has no address for %s", object->is.name);
	*address = module->start + symbol->start;
	return NULL;
}

/* The conditions are in the kernel's open_kcore(). Containers mask the file with /dev/null. */
static struct error *explain_kcore_failure(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd >= 0)
		return error__new("/proc/kcore is not an ELF file, as when a container masks it");
	if (errno == ENOENT)
		return error__new("this kernel has no /proc/kcore");
	if (errno != EPERM && errno != EACCES)
		return error__system(errno, "cannot open /proc/kcore");
	if (geteuid())
		return error__new("only root may read /proc/kcore");
	return error__new("/proc/kcore is denied to root, which lacks CAP_SYS_RAWIO or is under kernel lockdown");
}

/* Reads `size` bytes of `symbol`, of the kernel or a module, from the running kernel's memory. */
static struct error *read_running_kernel(const struct object_store *store, const struct object *object,
					 const struct symbol *symbol, size_t size, struct code *code)
{
	AUTO_FREE char *path = memory__format("%s/kcore", procfs__root());
	u64 address = 0;

	if (!kernel_symbols__is_running_kernel(store))
		return error__new("the recorded kernel is not the one that runs here");

	AUTO_ELF *memory = elf_file__open(path);

	if (!memory)
		return explain_kcore_failure(path);
	TRY(find_running_address(object, symbol, &address));
	code->address = object->is.kind == OBJECT_KERNEL ? symbol->start : address;
	if (!read_at_address(memory, address, size, code))
		return error__new("/proc/kcore has no code at address 0x%" PRIx64, address);
	return NULL;
}

static bool read_binary(const struct object_store *store, struct object *object, const struct symbol *symbol,
			size_t size, struct code *code)
{
	AUTO_ELF *binary = object_files__open_binary(store, object, ELF_PART_CODE);
	AUTO_FREE segment_list segments = { 0 };

	if (!binary)
		return false;
	object_files__list_segments(object, binary, &segments);
	return segment_list__to_address(&segments, symbol->start, &code->address) &&
	       read_at_address(binary, code->address, size, code);
}

/* The running kernel patches its own code, so its memory comes before any vmlinux but the user's. */
static struct error *read_kernel(const struct object_store *store, struct object *kernel, const struct symbol *symbol,
				 size_t size, struct code *code)
{
	const char *vmlinux = store->sources.options.vmlinux;
	struct error *error = vmlinux ? error__new("%s is not the vmlinux of the recorded kernel", vmlinux)
				      : read_running_kernel(store, kernel, symbol, size, code);

	if (!error || read_binary(store, kernel, symbol, size, code)) {
		error__free(error);
		return NULL;
	}
	return vmlinux ? error : error__advise(error, "Give the recorded kernel's vmlinux with -k.");
}

struct error *code__read(struct code *code, const struct object_store *store, u32 id, const struct symbol *symbol)
{
	struct object *object = store->items[id];
	size_t size = (size_t)MIN(symbol->end - symbol->start, MAX_FUNCTION_SIZE);

	if (object->is.kind == OBJECT_KERNEL)
		return read_kernel(store, object, symbol, size, code);
	if (object->is.kind == OBJECT_MODULE)
		return read_running_kernel(store, object, symbol, size, code);
	if (read_binary(store, object, symbol, size, code))
		return NULL;
	if (object->is.kind == OBJECT_FILE || object->is.kind == OBJECT_VDSO)
		return error__new("the recorded build of %s is not here. Give --symfs a folder with a copy.",
				  object->is.path);
	return error__new("the code of %s is not in any file", object->is.name);
}
