#include "util/object/snapshot-cache.h"

#include "util/base/clock.h"
#include "util/base/table.h"
#include "util/base/thread.h"
#include "util/object/mapped-file.h"
#include "util/sys/priority.h"

/* Above this, the least recently used snapshots are freed. Above half of it, no more DWARF is copied. */
#define MAX_TOTAL_SIZE (UINT64_C(512) << 20)
/* For a file that prof can open again by its path. Any other may take up to ELF_SNAPSHOT_MAX_SIZE. */
#define MAX_DWARF_SIZE (UINT64_C(32) << 20)

/* One mapping, through which the original can be opened. */
struct mapping_source {
	struct mmap_record mmap;
	s32 parent_pid;
	char *path; /* owns `mmap.path` */
};

enum copy_state {
	COPY_ABSENT,
	COPY_QUEUED,
	COPY_RUNNING,
	COPY_FINISHED,
};

struct cached_file {
	/* The first is often a long-running process. The latest is the likeliest to be running among short ones. */
	struct mapping_source first, latest;
	enum copy_state state;
	struct elf_snapshot *snapshot; /* NULL in COPY_FINISHED if the file is not ELF or too large */
	u64 last_use_time;
	u32 refcount; /* queue slots, and threads that use it without the lock */
};

struct cache_entry {
	struct content_key key;
	struct cached_file *file;
};

typedef VECTOR(struct cached_file *) file_queue;

struct snapshot_cache {
	unsigned int parts;
	pthread_mutex_t lock;
	pthread_cond_t copy_finished;
	sem_t queue_length;
	TABLE(struct cache_entry) entries;
	file_queue urgent_queue, background_queue;
	u64 total_size;
	pthread_t thread;
	bool has_thread, is_closing;
};

static void set_source(struct mapping_source *source, const struct mmap_record *mmap, s32 parent_pid)
{
	char *path = memory__copy_string(mmap->path);

	free(source->path);
	*source = (struct mapping_source){ .mmap = *mmap, .parent_pid = parent_pid, .path = path };
	source->mmap.path = path;
}

static void free_snapshot(struct snapshot_cache *cache, struct cached_file *file)
{
	if (file->snapshot)
		cache->total_size -= elf_snapshot__get_size(file->snapshot);
	elf_snapshot__free(TAKE(file->snapshot));
	file->state = COPY_ABSENT;
}

static void free_file(struct snapshot_cache *cache, struct cached_file *file)
{
	free_snapshot(cache, file);
	free(file->first.path);
	free(file->latest.path);
	free(file);
}

static void evict_oldest(struct snapshot_cache *cache)
{
	while (cache->total_size > MAX_TOTAL_SIZE) {
		struct cached_file *oldest = NULL;

		for_each_item(entry, &cache->entries) {
			struct cached_file *file = entry->file;

			if (file->snapshot && !file->refcount &&
			    (!oldest || file->last_use_time < oldest->last_use_time))
				oldest = file;
		}
		if (!oldest)
			return;
		free_snapshot(cache, oldest);
	}
}

/* Called without the lock, and with a reference to `file`. `source` receives the mapping that led to the file. */
static int open_original(struct snapshot_cache *cache, const struct cached_file *file, struct mapping_source *source)
{
	const struct mapping_source *candidates[] = { &file->latest, &file->first };
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(candidates) && fd < 0; i++) {
		pthread_mutex_lock(&cache->lock);
		set_source(source, &candidates[i]->mmap, candidates[i]->parent_pid);
		pthread_mutex_unlock(&cache->lock);
		fd = mapped_file__open(&source->mmap, source->parent_pid);
	}
	return fd;
}

static struct elf_snapshot *take_snapshot(const struct elf_file *original, const struct mmap_record *mmap,
					  unsigned int parts)
{
	unsigned int parts_without_dwarf = parts & ~(unsigned int)ELF_PART_INLINES;

	if (parts == parts_without_dwarf || elf_snapshot__measure(original, parts) > ELF_SNAPSHOT_MAX_SIZE)
		return elf_snapshot__new(original, parts_without_dwarf);
	if (elf_snapshot__measure(original, ELF_PART_INLINES) > MAX_DWARF_SIZE && mapped_file__is_at_path(mmap))
		return elf_snapshot__new(original, parts_without_dwarf);
	return elf_snapshot__new(original, parts);
}

/* Called with the lock, which it releases during the copy, and with a reference to `file`. */
static void copy_if_queued(struct snapshot_cache *cache, struct cached_file *file)
{
	struct mapping_source source = { 0 };
	unsigned int parts = cache->parts;

	if (file->state != COPY_QUEUED)
		return;
	if (cache->total_size > MAX_TOTAL_SIZE / 2)
		parts &= ~(unsigned int)ELF_PART_INLINES;
	file->state = COPY_RUNNING;
	pthread_mutex_unlock(&cache->lock);

	int fd = open_original(cache, file, &source);
	struct elf_file *original = elf_file__adopt(fd, source.path);
	struct elf_snapshot *snapshot = original ? take_snapshot(original, &source.mmap, parts) : NULL;

	elf_file__free(original);
	free(source.path);
	pthread_mutex_lock(&cache->lock);
	file->snapshot = snapshot;
	/* A later mapping may reach a file that these did not. */
	file->state = fd < 0 ? COPY_ABSENT : COPY_FINISHED;
	if (snapshot)
		cache->total_size += elf_snapshot__get_size(snapshot);
	evict_oldest(cache);
	pthread_cond_broadcast(&cache->copy_finished);
}

static void *process_queues(void *argument)
{
	struct snapshot_cache *cache = argument;

	pthread_setname_np(pthread_self(), "prof-snapshot");
	priority__raise_self();
	for (bool is_closing = false; !is_closing;) {
		thread__wait(&cache->queue_length);
		pthread_mutex_lock(&cache->lock);
		is_closing = cache->is_closing;
		if (!is_closing) {
			file_queue *queue = cache->urgent_queue.count ? &cache->urgent_queue : &cache->background_queue;
			struct cached_file *file = queue->items[0];

			vector__drop_front(queue, 1);
			copy_if_queued(cache, file);
			file->refcount--;
		}
		pthread_mutex_unlock(&cache->lock);
	}
	return NULL;
}

struct snapshot_cache *snapshot_cache__new(unsigned int parts)
{
	struct snapshot_cache *cache = NEW(struct snapshot_cache);

	cache->parts = parts;
	thread__init_inheriting_mutex(&cache->lock);
	sem_init(&cache->queue_length, false, 0);
	return cache;
}

void snapshot_cache__free(struct snapshot_cache *cache)
{
	pthread_mutex_lock(&cache->lock);
	cache->is_closing = true;
	pthread_mutex_unlock(&cache->lock);
	sem_post(&cache->queue_length);
	if (cache->has_thread)
		pthread_join(cache->thread, NULL);
	for_each_item(entry, &cache->entries)
		free_file(cache, entry->file);
	table__free(&cache->entries);
	vector__free(&cache->urgent_queue);
	vector__free(&cache->background_queue);
	free(cache);
}

bool snapshot_cache__add(struct snapshot_cache *cache, const struct mmap_record *mmap, s32 parent_pid, bool is_urgent)
{
	struct content_key key = file_identity__get_content_key(&mmap->file);

	pthread_mutex_lock(&cache->lock);

	struct cache_entry *entry = table__intern(&cache->entries, &key);

	if (!entry->file) {
		entry->file = NEW(struct cached_file);
		set_source(&entry->file->first, mmap, parent_pid);
	}

	struct cached_file *file = entry->file;
	bool is_new = file->state == COPY_ABSENT;

	set_source(&file->latest, mmap, parent_pid);
	file->last_use_time = clock__now();
	if (is_new) {
		file_queue *queue = is_urgent ? &cache->urgent_queue : &cache->background_queue;

		file->state = COPY_QUEUED;
		file->refcount++;
		vector__push(queue, file);
		sem_post(&cache->queue_length);
	}
	if (!cache->has_thread)
		cache->has_thread = !thread__start(&cache->thread, NULL, process_queues, cache);
	pthread_mutex_unlock(&cache->lock);
	return is_new;
}

/* Called with the lock. */
static struct cached_file *find_file(struct snapshot_cache *cache, const struct file_identity *identity)
{
	struct content_key key = file_identity__get_content_key(identity);
	const struct cache_entry *entry = table__find(&cache->entries, &key);

	return entry ? entry->file : NULL;
}

struct elf_file *snapshot_cache__open(struct snapshot_cache *cache, const struct file_identity *identity,
				      unsigned int parts)
{
	struct mapping_source source = { 0 };

	pthread_mutex_lock(&cache->lock);

	struct cached_file *file = find_file(cache, identity);

	if (!file) {
		pthread_mutex_unlock(&cache->lock);
		return NULL;
	}
	file->refcount++;
	copy_if_queued(cache, file);
	while (file->state == COPY_RUNNING)
		pthread_cond_wait(&cache->copy_finished, &cache->lock);

	const struct elf_snapshot *snapshot = file->snapshot;

	pthread_mutex_unlock(&cache->lock);

	struct elf_file *result = snapshot ? elf_snapshot__open(snapshot, parts, file->first.path) : NULL;

	if (!result) {
		int fd = open_original(cache, file, &source);

		result = elf_file__adopt(fd, source.path);
		free(source.path);
	}
	pthread_mutex_lock(&cache->lock);
	file->refcount--;
	pthread_mutex_unlock(&cache->lock);
	return result;
}

void snapshot_cache__touch(struct snapshot_cache *cache, const struct file_identity *identity)
{
	pthread_mutex_lock(&cache->lock);

	struct cached_file *file = find_file(cache, identity);

	if (file)
		file->last_use_time = clock__now();
	pthread_mutex_unlock(&cache->lock);
}

void snapshot_cache__expire(struct snapshot_cache *cache, u64 time)
{
	typeof(cache->entries) kept = { 0 };

	pthread_mutex_lock(&cache->lock);
	for_each_item(entry, &cache->entries) {
		if (entry->file->refcount || entry->file->last_use_time >= time)
			*table__intern(&kept, &entry->key) = *entry;
		else
			free_file(cache, entry->file);
	}
	table__free(&cache->entries);
	cache->entries = kept;
	pthread_mutex_unlock(&cache->lock);
}
