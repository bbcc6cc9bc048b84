/* Finds the files that describe an object. None is ever returned that is known to be of another build. */
#pragma once

#include "util/object/elf-snapshot.h"
#include "util/object/object.h"

/*
 * For the kernel, its vmlinux. Only the elf_part flags in `parts` may be read from the result. Where there is none,
 * says why in the object's `problem`.
 */
struct elf_file *object_files__open_binary(const struct object_store *store, struct object *object, unsigned int parts);
/* Returns true if the files of `alias`, which was recorded with the same contents, can describe `object`. */
bool object_files__can_substitute(const struct object_store *store, struct object *alias, struct object *object);
/* A separate file that has a DWARF section such as "debug_info", or with NULL a symbol table. */
struct elf_file *object_files__open_debug_file(const struct object_store *store, const struct object *object,
					       const struct elf_file *binary, const char *section);
/* The file that a dwz-compressed one refers to. */
struct elf_file *object_files__open_shared(const struct object_store *store, const struct elf_file *file);
void object_files__list_segments(const struct object *object, const struct elf_file *binary, segment_list *segments);

/* Where perf's cache would have the file `name` ("elf", "vdso", "debug" or "kallsyms"), for the caller to free, or
 * NULL. There is none in another user's cache, as under sudo. */
char *object_files__cache_path(const struct object_store *store, const struct build_id *id, const char *name);
