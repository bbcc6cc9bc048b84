/* An object's inlined calls and source lines, from its DWARF. Any number of threads may ask at once. */
#pragma once

#include "util/object/elf-file.h"
#include "util/object/source.h"

struct debug_info;

/* The path and build id of the file in which dwz has put what `file` shares with others. NULL if there is none. */
const char *debug_info__shared_file(const struct elf_file *file, struct build_id *id);
/* `shared` may be NULL. Both files may be freed afterwards. Returns NULL if there is no DWARF. */
struct debug_info *debug_info__new(const struct elf_file *file, const struct elf_file *shared,
				   const segment_list *segments, bool reads_lines, u32 nr_threads);
void debug_info__free(struct debug_info *info);
struct source_position debug_info__find(struct debug_info *info, u64 offset);

/* Returns true if debug_info__new() reads the section `name`, such as "debug_info". */
bool debug_info__reads_section(const char *name, bool reads_lines);
/* Returns true once a lookup has made libdw map a .dwo file. */
bool debug_info__maps_split_file(const struct debug_info *info);
