/* Reads the functions of an object from its ELF files. */
#pragma once

#include "util/object/elf-file.h"
#include "util/object/object.h"

/* Fills the object's symbols, or says in its `problem` why some are missing. */
void elf_symbols__load(const struct object_store *store, struct object *object);
/* The virtual address of any symbol, by its name. */
bool elf_symbols__find(const struct elf_file *file, const char *name, u64 *address);
/* Adds a NAME@plt for each stub in the procedure linkage table, by virtual address. */
void elf_symbols__add_plt(const struct elf_file *file, struct symbol_table *table);
/* For the vdso, where an exported function may only jump to one that has no symbol. Gives that one its name. */
void elf_symbols__follow_jumps(const struct elf_file *file, struct symbol_table *table);
