#include "util/object/live-files.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/base/thread.h"
#include "util/event/sample.h"
#include "util/object/file-stamp.h"
#include "util/object/snapshot-cache.h"
#include "util/sys/kernel-files.h"

#define NR_FORKS 1024
#define MAX_VDSO_SIZE (1 << 20)

/* A process that was running before the capture, and whose files may never be needed. */
struct deferred_process {
	s32 key; /* the pid */
	atomic_bool was_added;
	struct buffer mappings; /* MMAP2 records */
};

struct live_files {
	const struct event_list *events;
	struct snapshot_cache *snapshots;
	struct live_jit *jit;
	TABLE(struct deferred_process) deferred; /* its structure is constant after live_files__add_existing() */

	pthread_mutex_t lock; /* of the rest */
	inode_stamp_table stamps;
	s64 clock_offset; /* an upper bound of clock__now() minus the time of a record */
	int other_vdso;
	struct task_record forks[NR_FORKS]; /* the latest, by the low bits of the pid */
};

struct live_files *live_files__new(const struct event_list *events)
{
	struct live_files *files = NEW(struct live_files);
	const struct perf_event_attr *attr = &events->items[0]->attr;
	unsigned int parts = ELF_PART_SYMBOLS;

	if (event_list__any_has(events, PERF_SAMPLE_STACK_USER))
		parts |= ELF_PART_UNWIND;
	if (event_list__any_has(events, PERF_SAMPLE_CALLCHAIN))
		parts |= ELF_PART_INLINES;
	files->events = events;
	files->snapshots = snapshot_cache__new(parts);
	files->jit = live_jit__new();
	files->other_vdso = -1;
	thread__init_inheriting_mutex(&files->lock);
	/* User space cannot read the kernel's default clock, so there the bound tightens with each record. */
	files->clock_offset = INT64_MAX;
	if (attr->use_clockid) {
		u64 event_time = clock__read(attr->clockid);

		files->clock_offset = (s64)(clock__now() - event_time);
	}
	return files;
}

void live_files__free(struct live_files *files)
{
	if (!files)
		return;
	snapshot_cache__free(files->snapshots);
	live_jit__free(files->jit);
	for_each_item(process, &files->deferred)
		buffer__free(&process->mappings);
	table__free(&files->deferred);
	table__free(&files->stamps);
	cleanup__close(&files->other_vdso);
	free(files);
}

static bool parse_code_mapping(const u8 *record, struct mmap_record *mmap)
{
	return record__type(record) == PERF_RECORD_MMAP2 && record__parse_mmap(record, mmap) &&
	       (mmap->protection & PROT_EXEC);
}

static bool is_jit_mapping(const struct mmap_record *mmap)
{
	return mmap_record__is_anonymous(mmap) || mmap_record__is_jitdump(mmap);
}

/* A shared mapping is a JIT compiler's memory, whose file changes all the time. */
static bool needs_stamp(const struct mmap_record *mmap)
{
	return !mmap->file.build_id.size && mmap->path[0] == '/' && !is_jit_mapping(mmap) &&
	       !(mmap->flags & MAP_SHARED);
}

static void copy_other_vdso(struct live_files *files, const struct mmap_record *mmap)
{
	AUTO_FREE char *path = memory__format("%s/%d/mem", procfs__root(), mmap->pid);
	AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
	size_t size = (size_t)MIN(mmap->size, MAX_VDSO_SIZE);
	AUTO_FREE char *bytes = NEW_ARRAY(char, size);

	if (memory >= 0 && !file__read_at(memory, bytes, size, mmap->start, &size) && size >= SELFMAG &&
	    !memcmp(bytes, ELFMAG, SELFMAG))
		files->other_vdso = file__open_anonymous(bytes, size);
}

static s32 find_parent(const struct live_files *files, s32 pid)
{
	const struct task_record *fork = &files->forks[(u32)pid % NR_FORKS];

	return fork->pid == pid ? fork->parent_pid : 0;
}

/* Called with the lock. Returns true if `mmap` is of a file or a JIT compiler that was not known. */
static bool add_mapping(struct live_files *files, const struct mmap_record *mmap, bool is_urgent)
{
	if (is_jit_mapping(mmap))
		return live_jit__add_mapping(files->jit, mmap);
	if (mmap->path[0] == '/')
		return snapshot_cache__add(files->snapshots, mmap, find_parent(files, mmap->pid), is_urgent);
	if (files->other_vdso < 0 && text__equal(mmap->path, "[vdso]") &&
	    mmap_record__vdso_bits(mmap) != 8 * sizeof(long))
		copy_other_vdso(files, mmap);
	return false;
}

void live_files__add_existing(struct live_files *files, struct buffer *records, bool is_deferred)
{
	struct mmap_record mmap;

	for_each_record(record, records) {
		if (!parse_code_mapping(record, &mmap))
			continue;
		if (needs_stamp(&mmap)) {
			file_stamp__assign(&files->stamps, &mmap, 0, MAP_TIME_UNKNOWN);
			memcpy(records->items + ((const char *)record - records->items) + MMAP2_GENERATION_OFFSET,
			       &mmap.file.generation, sizeof(mmap.file.generation));
		}
		if (is_deferred)
			buffer__add(&table__intern(&files->deferred, &mmap.pid)->mappings, record,
				    record__size(record));
		else
			add_mapping(files, &mmap, false);
	}
}

void live_files__add_sampled_process(struct live_files *files, s32 pid)
{
	struct deferred_process *process = table__find(&files->deferred, &pid);
	struct mmap_record mmap;

	if (!process || process->was_added || atomic_exchange(&process->was_added, true))
		return;
	pthread_mutex_lock(&files->lock);
	for_each_record(record, &process->mappings) {
		record__parse_mmap(record, &mmap);
		add_mapping(files, &mmap, false);
	}
	pthread_mutex_unlock(&files->lock);
	buffer__free(&process->mappings);
}

/* Called with the lock. Returns the time of `record` on CLOCK_REALTIME. */
static u64 convert_record_time(struct live_files *files, const u8 *record)
{
	struct sample trailer;

	sample__parse_trailer(event_list__of_record(files->events, record), record, &trailer);

	s64 delay = (s64)(clock__now() - trailer.time);

	files->clock_offset = MIN(files->clock_offset, delay);
	return clock__read(CLOCK_REALTIME) - (u64)(delay - files->clock_offset);
}

struct live_files_update live_files__add_record(struct live_files *files, const u8 *record)
{
	struct live_files_update update = { 0 };
	struct task_record fork;
	struct mmap_record mmap;

	if (record__type(record) == PERF_RECORD_FORK && record__parse_task(record, &fork) && fork.pid == fork.tid) {
		/* The child inherits the mappings, with no records for them. */
		live_files__add_sampled_process(files, fork.parent_pid);
		pthread_mutex_lock(&files->lock);
		files->forks[(u32)fork.pid % NR_FORKS] = fork;
		pthread_mutex_unlock(&files->lock);
	} else if (parse_code_mapping(record, &mmap)) {
		pthread_mutex_lock(&files->lock);

		u64 map_time = convert_record_time(files, record);

		if (needs_stamp(&mmap)) {
			file_stamp__assign(&files->stamps, &mmap, find_parent(files, mmap.pid), map_time);
			update.generation = mmap.file.generation;
		}
		update.is_new = add_mapping(files, &mmap, true);
		update.pid = mmap.pid;
		pthread_mutex_unlock(&files->lock);
	}
	return update;
}

struct elf_file *live_files__open(struct live_files *files, const struct file_identity *identity, unsigned int parts)
{
	return files ? snapshot_cache__open(files->snapshots, identity, parts) : NULL;
}

int live_files__open_jit_file(struct live_files *files, s32 pid, enum jit_file_kind kind)
{
	return files ? live_jit__open(files->jit, pid, kind) : -1;
}

int live_files__open_other_vdso(struct live_files *files)
{
	if (!files)
		return -1;
	pthread_mutex_lock(&files->lock);

	int fd = fcntl(files->other_vdso, F_DUPFD_CLOEXEC, 0);

	pthread_mutex_unlock(&files->lock);
	return fd;
}

void live_files__touch(struct live_files *files, const struct file_identity *identity)
{
	if (files)
		snapshot_cache__touch(files->snapshots, identity);
}

void live_files__expire(struct live_files *files, u64 time)
{
	snapshot_cache__expire(files->snapshots, time);
	live_jit__expire(files->jit, time);
}
