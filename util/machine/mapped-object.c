#include "util/machine/mapped-object.h"

#include <sys/mman.h>

#include "util/base/text.h"
#include "util/object/jit.h"

static bool is_module_path(const char *path)
{
	const char *extension = strstr(basename(path), ".ko");

	return extension && (!extension[3] || extension[3] == '.');
}

/* The build id that the recording's table gives for a path. A pipe may add to the table as it goes. */
static struct build_id listed_build_id(struct machine *machine, const char *path)
{
	const struct recording *recording = machine->recording;

	for (; machine->nr_build_ids_seen < recording->build_ids.count; machine->nr_build_ids_seen++) {
		const struct named_build_id *entry = &recording->build_ids.items[machine->nr_build_ids_seen];
		/* The kernel may be listed by the path of its vmlinux. */
		bool is_kernel = entry->cpumode == PERF_RECORD_MISC_KERNEL && strstr(basename(entry->path), "vmlinu");
		u32 key = interner__add_string(&machine->paths, is_kernel ? KERNEL_NAME : entry->path);

		struct path_build_id *listed = table__intern(&machine->build_ids, &key);

		/* Files in different containers may share a path, and the table does not say which is which. */
		listed->is_ambiguous |= listed->id.size && !build_id__equal(&listed->id, &entry->id) &&
					entry->cpumode == PERF_RECORD_MISC_USER && entry->path[0] == '/';
		listed->id = entry->id;
	}
	u32 key;

	if (!interner__find(&machine->paths, path, strlen(path), &key))
		return (struct build_id){ 0 };

	const struct path_build_id *found = table__find(&machine->build_ids, &key);

	return found && !found->is_ambiguous ? found->id : (struct build_id){ 0 };
}

static void map(struct machine *machine, const struct mmap_record *mmap, struct object_identity *identity, u64 bias,
		struct mapping *mapping)
{
	identity->file.build_id =
		mmap->file.build_id.size ? mmap->file.build_id : listed_build_id(machine, identity->path);
	mapping->object = object_store__intern(&machine->objects, identity)->id;
	mapping->start = mmap->start;
	mapping->end = mmap->start + MIN(mmap->size, UINT64_MAX - mmap->start);
	mapping->bias = bias;
}

static struct object *jit_of(struct machine *machine, s32 pid)
{
	AUTO_FREE char *path = memory__format("/tmp/perf-%d.map", pid), *name = memory__format("[JIT] tid %d", pid);

	return object_store__intern(
		&machine->objects,
		&(struct object_identity){ .kind = OBJECT_JIT, .path = path, .name = name, .anchor = (u32)pid });
}

/* A compiler announces its jitdump by mapping it. The dump's times are on the monotonic clock. */
static void note_jitdump(struct machine *machine, const struct mmap_record *mmap, const struct mapping *mapping)
{
	const struct perf_event_attr *attr = &machine->recording->events.items[0]->attr;

	if (mmap_record__is_jitdump(mmap))
		jit__add_dump(&machine->objects, jit_of(machine, mmap->pid), machine->objects.items[mapping->object],
			      attr->use_clockid && attr->clockid == CLOCK_MONOTONIC ? 0 : mapping->born);
}

void mapped_object__in_process(struct machine *machine, const struct mmap_record *mmap, struct mapping *mapping)
{
	struct object_identity identity = { .kind = OBJECT_NAMELESS, .path = mmap->path };
	u64 bias = mmap->offset - mmap->start;

	mapping->is_code = mmap->protection & PROT_EXEC;
	if (text__equal(mmap->path, "[vdso]")) {
		identity.kind = OBJECT_VDSO;
		identity.anchor = mmap_record__vdso_bits(mmap) == 32 ? 32 : 0;
		bias = -mmap->start;
	} else if (mmap_record__is_anonymous(mmap)) {
		mapping->is_jit = mapping->is_code;
		identity = mapping->is_jit ? jit_of(machine, mmap->pid)->is : identity;
		bias = 0;
	} else if (mmap->path[0] == '/') {
		identity.kind = OBJECT_FILE;
		identity.file = mmap->file;
	}
	map(machine, mmap, &identity, bias, mapping);
	if (identity.kind == OBJECT_FILE)
		note_jitdump(machine, mmap, mapping);
}

/* /lib/modules/.../snd-hda.ko.xz is shown as [snd_hda]. */
static char *module_name(const char *path)
{
	const char *file = basename(path);
	char *name = is_module_path(path) ? memory__format("[%.*s]", (int)(strstr(file, ".ko") - file), file)
					  : memory__copy_string(file);

	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	return name;
}

bool mapped_object__in_kernel(struct machine *machine, const struct mmap_record *mmap, struct mapping *mapping)
{
	if (text__starts_with(mmap->path, KERNEL_NAME)) {
		/* The path ends in the name of a symbol, and the offset is that symbol's address. */
		struct object_identity kernel = { .kind = OBJECT_KERNEL,
						  .path = KERNEL_NAME,
						  .anchor_name = mmap->path + strlen(KERNEL_NAME),
						  .anchor = mmap->offset };

		map(machine, mmap, &kernel, 0, mapping);
		/* A recorder that could not see the kernel's addresses. */
		if (!mmap->start && !mmap->size)
			mapping->end = UINT64_MAX;
		return true;
	}
	/* Linux 4.14 to 4.19 run a copy of the entry code at other addresses. The offset is the original's address. */
	if (text__equal(mmap->path, "__entry_SYSCALL_64_trampoline") && machine->objects.kernel) {
		struct object_identity kernel = machine->objects.kernel->is;

		map(machine, mmap, &kernel, mmap->offset - mmap->start, mapping);
		return true;
	}
	if (mmap->path[0] != '/' && mmap->path[0] != '[')
		return false;
	AUTO_FREE char *name = module_name(mmap->path);
	struct object_identity module = { .kind = OBJECT_MODULE, .path = mmap->path, .name = name };

	map(machine, mmap, &module, -mmap->start, mapping);
	return true;
}
