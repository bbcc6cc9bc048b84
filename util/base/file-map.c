#include "util/base/file-map.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "util/base/guard.h"
#include "util/base/memory.h"
#include "util/base/notice.h"

/* The SIGBUS handler walks these without a lock, so they are reused but never freed. */
struct mapped_range {
	_Atomic u32 sequence; /* odd while `start` and `size` are being changed */
	_Atomic uintptr_t start;
	_Atomic size_t size; /* of the part that the file backs; 0 if the range is unused */
	atomic_bool has_read_error;
	char *path;
	struct mapped_range *next, *next_unused;
};

static size_t page_size;
static struct mapped_range *_Atomic all_ranges;
static struct mapped_range *unused_ranges;
static pthread_mutex_t ranges_lock = PTHREAD_MUTEX_INITIALIZER; /* for writers of both lists */

/* A range that changes concurrently is not the one that the faulting thread is reading. */
static bool contains_address(const struct mapped_range *range, uintptr_t address)
{
	u32 sequence = range->sequence;

	return sequence % 2 == 0 && address - range->start < range->size && range->sequence == sequence;
}

static void set_bounds(struct mapped_range *range, const void *start, size_t size)
{
	range->sequence++;
	range->start = (uintptr_t)start;
	range->size = size;
	range->sequence++;
}

static bool map_zero_page(void *address)
{
	for (struct mapped_range *range = all_ranges; range; range = range->next) {
		if (!contains_address(range, (uintptr_t)address))
			continue;
		range->has_read_error = true;
		return mmap((char *)address - (uintptr_t)address % page_size, page_size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
	}
	return false;
}

static void install_bus_error_handler(void)
{
	page_size = (size_t)getpagesize();
	guard__set_bus_error_handler(map_zero_page);
}

static struct mapped_range *register_range(const void *start, size_t size, const char *path)
{
	pthread_mutex_lock(&ranges_lock);

	struct mapped_range *range = unused_ranges;

	if (range) {
		unused_ranges = range->next_unused;
	} else {
		range = NEW(struct mapped_range);
		range->next = all_ranges;
		all_ranges = range;
	}
	range->path = memory__copy_string(path);
	pthread_mutex_unlock(&ranges_lock);
	set_bounds(range, start, size);
	return range;
}

static void unregister_range(struct mapped_range *range)
{
	set_bounds(range, NULL, 0);
	range->has_read_error = false;
	free(TAKE(range->path));
	pthread_mutex_lock(&ranges_lock);
	range->next_unused = unused_ranges;
	unused_ranges = range;
	pthread_mutex_unlock(&ranges_lock);
}

int file_map__open(struct file_map *map, int fd, const char *path, u64 file_size, u64 size)
{
	static pthread_once_t is_handler_installed = PTHREAD_ONCE_INIT;
	const int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_NORESERVE;

	pthread_once(&is_handler_installed, install_bus_error_handler);
	if (size > SIZE_MAX / 2 || file_size > size)
		return ENOMEM;

	void *bytes = mmap(NULL, (size_t)size, access, flags | MAP_ANONYMOUS, -1, 0);

	if (bytes == MAP_FAILED)
		return errno;
	*map = (struct file_map){ .bytes = bytes,
				  .size = (size_t)size,
				  .range = register_range(bytes, ROUND_UP((size_t)file_size, page_size), path) };
	if (mmap(bytes, (size_t)file_size, access, flags | MAP_FIXED, fd, 0) != MAP_FAILED)
		return 0;

	int code = errno;

	file_map__close(map);
	return code;
}

void file_map__close(struct file_map *map)
{
	if (!map->bytes)
		return;
	if (map->range->has_read_error)
		notice__post(NOTICE_LOSS,
			     "%s was truncated or had an I/O error while it was being read: "
			     "its source lines, inlined calls or unwind rules are incomplete",
			     map->range->path);
	unregister_range(TAKE(map->range));
	munmap(TAKE(map->bytes), map->size);
}

void file_map__release(const struct file_map *map, size_t offset, size_t size)
{
	size_t start = ROUND_UP(offset, page_size), end = (offset + size) / page_size * page_size;

	if (start < end)
		madvise(map->bytes + start, end - start, MADV_DONTNEED);
}
