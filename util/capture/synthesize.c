#include "util/capture/synthesize.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/text.h"
#include "util/data/recording.h"
#include "util/object/elf-file.h"
#include "util/object/kallsyms.h"
#include "util/sys/cgroups.h"
#include "util/sys/kernel-files.h"

#define KERNEL_PID (-1)

struct known_file {
	struct file_key {
		u64 inode;
		u32 major, minor;
	} key;
	struct build_id id;
	bool was_read;
};

typedef TABLE(struct known_file) known_files;

static void finish(const struct event *event, size_t start, u64 time, struct buffer *out)
{
	event__add_trailer(event, 0, time, out);
	record__end(out, start);
}

static void add_mmap(const struct event *event, const struct mmap_record *mmap, u64 time, struct buffer *out)
{
	bool in_kernel = mmap->pid == KERNEL_PID;
	u16 misc = in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	misc |= in_kernel || (mmap->protection & PROT_EXEC) ? 0 : PERF_RECORD_MISC_MMAP_DATA;

	size_t start = record__begin(out, in_kernel ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2,
				     mmap->file.build_id.size ? misc | PERF_RECORD_MISC_MMAP_BUILD_ID : misc);

	buffer__add_u32(out, (u32)mmap->pid);
	buffer__add_u32(out, (u32)mmap->tid);
	buffer__add_u64(out, mmap->start);
	buffer__add_u64(out, mmap->size);
	buffer__add_u64(out, mmap->offset);
	if (mmap->file.build_id.size) {
		buffer__add(out, &mmap->file.build_id.size, 1);
		buffer__fill(out, 0, sizeof(u32) - 1);
		buffer__add(out, mmap->file.build_id.bytes, sizeof(mmap->file.build_id.bytes));
	} else if (!in_kernel) {
		buffer__add_u32(out, mmap->file.major);
		buffer__add_u32(out, mmap->file.minor);
		buffer__add_u64(out, mmap->file.inode);
		buffer__add_u64(out, mmap->file.generation);
	}
	if (!in_kernel) {
		buffer__add_u32(out, mmap->protection);
		buffer__add_u32(out, mmap->flags);
	}
	buffer__add_padded(out, mmap->path, sizeof(u64));
	finish(event, start, time, out);
}

static void add_program(const struct event *event, const struct symbol *program, struct buffer *out)
{
	size_t start = record__begin(out, PERF_RECORD_KSYMBOL, 0);

	buffer__add_u64(out, program->start);
	buffer__add_u32(out, (u32)(program->end - program->start));
	buffer__add(out, (u16[]){ PERF_RECORD_KSYMBOL_TYPE_BPF, 0 }, 2 * sizeof(u16));
	buffer__add_padded(out, program->raw_name, sizeof(u64));
	finish(event, start, 0, out);
}

void synthesize__kernel(const struct event *event, bool with_addresses, bool is_rough, struct buffer *out)
{
	struct kernel_layout layout = { .is_rough = is_rough };
	bool has_addresses = with_addresses && kallsyms__read_layout(&layout);
	AUTO_FREE char *path =
		memory__format(KERNEL_NAME "%s", has_addresses ? layout.start_symbol : KERNEL_TEXT_START);
	struct mmap_record mmap = { .pid = KERNEL_PID, .path = path };

	if (has_addresses) {
		mmap.start = mmap.offset = layout.start;
		mmap.size = layout.end - layout.start;
	}
	add_mmap(event, &mmap, 0, out);
	for_each_item(program, &layout.programs)
		add_program(event, program, out);
	symbol_table__free(&layout.programs);
}

void synthesize__module(const struct event *event, const struct module *module, u64 time, struct buffer *out)
{
	AUTO_FREE char *name = memory__format("[%s]", module->name);
	struct mmap_record mmap = { .pid = KERNEL_PID, .start = module->start, .size = module->size, .path = name };

	add_mmap(event, &mmap, time, out);
}

void synthesize__name(const struct event *event, s32 pid, s32 tid, const char *name, struct buffer *out)
{
	size_t start = record__begin(out, PERF_RECORD_COMM, 0);

	buffer__add_u32(out, (u32)pid);
	buffer__add_u32(out, (u32)tid);
	buffer__add_padded(out, name, sizeof(u64));
	finish(event, start, 0, out);
}

static void add_thread(const struct event *event, s32 tid, struct buffer *out)
{
	struct task_status status;

	if (!error__succeeded(procfs__read_task(tid, &status)))
		return;
	s32 parent = tid == status.pid ? status.parent_pid : status.pid;
	size_t start = record__begin(out, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC);

	buffer__add_u32(out, (u32)status.pid);
	buffer__add_u32(out, (u32)parent);
	buffer__add_u32(out, (u32)tid);
	buffer__add_u32(out, (u32)parent);
	buffer__add_u64(out, 0);
	finish(event, start, 0, out);
	synthesize__name(event, status.pid, tid, status.name, out);
}

/* Looks through the process's own root, and only at the very file that is mapped. */
static struct build_id read_build_id(const struct mmap_record *mmap, known_files *files)
{
	struct file_key key = { .inode = mmap->file.inode, .major = mmap->file.major, .minor = mmap->file.minor };
	struct known_file *known = table__intern(files, &key);
	struct stat status;

	if (known->was_read)
		return known->id;
	AUTO_FREE char *path = memory__format("%s/%d/root%s", procfs__root(), mmap->pid, mmap->path);

	if (stat(path, &status) || status.st_ino != mmap->file.inode)
		return known->id;
	CLEANUP(elf_file__cleanup) struct elf_file *file = elf_file__open(path);

	known->was_read = true;
	if (file)
		known->id = file->build_id;
	return known->id;
}

static void add_mappings(const struct event *event, s32 pid, const struct perf_event_attr *sideband, known_files *files,
			 struct buffer *out)
{
	AUTO_BUFFER(maps);

	if (!error__succeeded(procfs__load(&maps, "%d/maps", pid)))
		return;
	for_each_word(line, maps.items, "\n") {
		struct mmap_record mmap = { .pid = pid, .tid = pid };
		const char *modes = strchrnul(line, ' ');
		int path_at = 0;
		u64 end;

		if (strnlen(modes, strlen(" rwxp")) < strlen(" rwxp") || (modes[3] != 'x' && !sideband->mmap_data) ||
		    sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %x:%x %" SCNu64 " %n", &mmap.start, &end,
			   &mmap.offset, &mmap.file.major, &mmap.file.minor, &mmap.file.inode, &path_at) != 6)
			continue;
		mmap.size = end - mmap.start;
		mmap.protection = (modes[3] == 'x' ? PROT_EXEC : 0) | (modes[1] == 'r' ? PROT_READ : 0) |
				  (modes[2] == 'w' ? PROT_WRITE : 0);
		mmap.flags = modes[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
		mmap.path = !line[path_at] || text__starts_with(line + path_at, "[anon:") ? "//anon"
			    : strlen(line + path_at) >= PATH_MAX			  ? "//toolong"
											  : line + path_at;
		if (mmap.file.inode && sideband->build_id && (mmap.protection & PROT_EXEC))
			mmap.file.build_id = read_build_id(&mmap, files);
		add_mmap(event, &mmap, 0, out);
	}
}

void synthesize__processes(const struct event *event, const id_set *pids, const struct perf_event_attr *sideband,
			   struct buffer *out)
{
	known_files files = { 0 };

	for_each_item(pid, pids) {
		AUTO_FREE id_set tids = { 0 };

		if (!error__succeeded(procfs__list_threads(*pid, &tids)))
			continue;
		add_thread(event, *pid, out);
		add_mappings(event, *pid, sideband, &files, out);
		for_each_item(tid, &tids) {
			if (*tid != *pid)
				add_thread(event, *tid, out);
		}
	}
	table__free(&files);
}

struct destination {
	const struct event *event;
	struct buffer *out;
};

static void add_cgroup(void *context, u64 id, const char *path)
{
	const struct destination *destination = context;
	size_t start = record__begin(destination->out, PERF_RECORD_CGROUP, 0);

	buffer__add_u64(destination->out, id);
	buffer__add_padded(destination->out, path, sizeof(u64));
	finish(destination->event, start, 0, destination->out);
}

void synthesize__cgroups(const struct event *event, struct buffer *out)
{
	cgroups__visit(add_cgroup, &(struct destination){ .event = event, .out = out });
}
