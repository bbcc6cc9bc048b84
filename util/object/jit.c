#include "util/object/jit.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/object/live-files.h"

void jit__free(struct jit *jit)
{
	if (!jit)
		return;
	jit_code__free(&jit->code);
	jit_file__free(&jit->map);
	jit_file__free(&jit->dump);
	free(jit);
}

/* These files lie in /tmp, where anyone could have put one. */
static int open_by_path(const struct object_store *store, struct object *object, const char *path)
{
	const char *symfs = store->sources.options.symfs;
	AUTO_FREE char *rooted = memory__format("%s%s", symfs ? symfs : "", path);
	int fd = store->sources.trusts_anyone ? file__open_regular(rooted)
					      : file__open_owned(AT_FDCWD, rooted, geteuid());

	if (fd < 0 && !access(rooted, F_OK))
		object->problem = OBJECT_FOREIGN_JIT;
	return fd;
}

static u64 size_of(int fd)
{
	struct stat status;

	return fd < 0 || fstat(fd, &status) ? 0 : (u64)status.st_size;
}

static void read_files(const struct object_store *store, struct object *object)
{
	struct jit *jit = object->jit;
	struct live_files *live = store->sources.live;
	AUTO_CLOSE int map = live_files__open_jit_file(live, (s32)object->is.anchor, JIT_FILE_MAP);
	AUTO_CLOSE int dump =
		jit->dump_object ? live_files__open_jit_file(live, (s32)object->is.anchor, JIT_FILE_DUMP) : -1;

	object->problem = OBJECT_UNLISTED_JIT;
	if (map < 0)
		map = open_by_path(store, object, object->is.path);
	if (dump < 0 && jit->dump_object)
		dump = open_by_path(store, object, jit->dump_object->is.path);

	u64 size = size_of(map) + size_of(dump);

	if (map >= 0 && size != jit->bytes_seen)
		jit_file__read_map(&jit->map, map, &jit->code);
	if (dump >= 0 && size != jit->bytes_seen)
		jit_file__read_dump(&jit->dump, dump, &jit->code);
	if (jit->code.functions.count)
		object->problem = OBJECT_FINE;
	jit->bytes_seen = size;
	jit->reads_files = true;
}

u64 jit__locate(const struct object_store *store, struct object *object, u64 address, u64 time)
{
	if (once__begin(&object->jit->once)) {
		read_files(store, object);
		once__end(&object->jit->once);
	}
	return jit_code__locate(&object->jit->code, address, time);
}

void jit__add_dump(const struct object_store *store, struct object *object, const struct object *dump, u64 mapped_at)
{
	struct jit *jit = object->jit;

	if (jit->dump_object == dump)
		return;
	jit_file__free(&jit->dump);
	jit->dump = (struct jit_file){ .mapped_at = mapped_at };
	jit->dump_object = dump;
	if (jit->reads_files)
		read_files(store, object);
}

void jit__catch_up(const struct object_store *store)
{
	for_each_item(object, store) {
		struct jit *jit = (*object)->jit;

		/* The next thread to ask reads on, so a compiler that has gone costs nothing. */
		if (jit && jit->reads_files)
			jit->once.is_done = false;
	}
}
