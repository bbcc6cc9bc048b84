/*
 * A file's DWARF, ready for libdw: mapped, with the sections that are wanted decompressed and the others hidden.
 * libdw would decompress them all, at a third of the speed and again for each handle. A zeroed image is empty.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/cursor.h"
#include "util/base/file-map.h"
#include "util/object/elf-file.h"

struct dwarf_image {
	char *path; /* of the file, for messages */
	struct file_map map;
	struct cursor strings; /* .debug_str */
};

/* `wanted` ends with NULL, and has names such as "debug_info". The file may be freed afterwards. */
bool dwarf_image__load(struct dwarf_image *image, const struct elf_file *file, const char *const *wanted);
void dwarf_image__free(struct dwarf_image *image);

/* A handle serves one thread at a time, and an image may have many. NULL on failure, which the second accepts. */
Dwarf *dwarf_image__open(const struct dwarf_image *image);
void dwarf_image__close(Dwarf *handle);
