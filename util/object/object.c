#include "util/object/object.h"

#include "util/object/cfi.h"
#include "util/object/debug-info.h"
#include "util/object/jit.h"
#include "util/object/object-files.h"
#include "util/object/object-loader.h"
#include "util/object/stored-names.h"

static const struct symbol *search(struct symbol_table *symbols, u64 address, bool is_return)
{
	const struct symbol *symbol = is_return ? symbol_table__find(symbols, address - 1) : NULL;

	/* A signal handler returns to the very start of its trampoline. */
	return symbol ? symbol : symbol_table__find(symbols, address);
}

const struct symbol *object_store__find_symbol(const struct object_store *store, u32 id, u64 address, bool is_return)
{
	struct object *object = store->items[id];
	const struct symbol *symbol = object->stored ? search(&object->stored->symbols, address, is_return) : NULL;

	if (symbol)
		return symbol;
	if (object->jit) {
		symbol = jit_code__find_symbol(&object->jit->code, address);
	} else {
		if (UNLIKELY(!object->symbols_once.is_done))
			object_loader__symbols(store, object);
		symbol = search(&object->owner->symbols, address, is_return);
		if (symbol && store->sources.is_capturing && object->is.kind == OBJECT_FILE)
			symbol = retained_symbols__intern(&object->retained_symbols, symbol);
	}
	if (!symbol && !object->has_unnamed)
		object->has_unnamed = true;
	return symbol;
}

bool object_store__has_source(const struct object_store *store, u32 id)
{
	struct object *object = store->items[id];

	return object_loader__debug_info(store, object) || (object->stored && object->stored->has_calls);
}

struct source_position object_store__find_source(const struct object_store *store, u32 id, u64 address, bool is_return)
{
	struct object *object = store->items[id];
	struct debug_info *info = object_loader__debug_info(store, object);

	if (info)
		return debug_info__find(info, address - is_return);
	return (struct source_position){
		.inlined = object->stored ? stored_names__find_call(object->stored, address - is_return) : NULL
	};
}

static struct cfi *read_cfi(const struct object_store *store, struct object *object)
{
	struct elf_file *binary = object_files__open_binary(store, object, ELF_PART_UNWIND);
	AUTO_ELF *debug_file = NULL;

	if (!binary)
		return NULL;

	bool is_inside = elf_file__has_dwarf(binary, "debug_frame");

	if (!is_inside)
		debug_file = object_files__open_debug_file(store, object, binary, "debug_frame");
	/* Only .debug_frame is mapped. libelf reads .eh_frame into memory. */
	if (store->sources.is_capturing &&
	    !elf_snapshot__detach_file(is_inside ? &binary : &debug_file, ELF_PART_UNWIND))
		return cfi__new(binary, NULL);
	return cfi__new(binary, is_inside ? binary : debug_file);
}

struct cfi *object_store__find_cfi(const struct object_store *store, u32 id)
{
	struct object *object = object_loader__find_owner(store, store->items[id]);

	if (once__begin(&object->cfi_once)) {
		object->cfi = read_cfi(store, object);
		once__end(&object->cfi_once);
	}
	return object->cfi;
}

static void drop_source(struct object *object)
{
	debug_info__free(TAKE(object->debug_info));
	object->source_once.is_done = false;
}

void object_store__start_reading_lines(struct object_store *store)
{
	if (store->reads_lines)
		return;
	pool__finish_errands(store->sources.pool);
	for_each_item(object, store)
		drop_source(*object);
	store->reads_lines = true;
}

void object_store__drop_sources(struct object_store *store)
{
	pool__finish_errands(store->sources.pool);
	for_each_item(item, store) {
		struct object *object = *item;

		if (!store->sources.is_capturing ||
		    (object->debug_info &&
		     (object->debug_info_maps_file || debug_info__maps_split_file(object->debug_info))))
			drop_source(object);
	}
}
