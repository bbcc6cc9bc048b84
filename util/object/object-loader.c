#include "util/object/object-loader.h"

#include "util/object/debug-info.h"
#include "util/object/elf-symbols.h"
#include "util/object/kernel-symbols.h"
#include "util/object/object-files.h"
#include "util/object/stored-names.h"

/* Uncompressed DWARF above this size is not copied during a capture, but mapped anew for each refresh. */
#define MAX_DETACHED_SIZE (UINT64_C(64) << 20)

static void name_after_itself(struct object *object)
{
	vector__push(&object->symbols, (struct symbol){ .end = UINT64_MAX, .raw_name = object->is.path });
	symbol_table__finish(&object->symbols);
}

static bool is_in_kallsyms(const struct object *object)
{
	return object->is.kind == OBJECT_KERNEL || object->is.kind == OBJECT_MODULE;
}

/* Modules are at the end of kallsyms, so it is read once for all of them, and for the kernel if that is wanted too. */
static void list_kallsyms_company(const struct object_store *store, const struct object *object, object_list *objects)
{
	bool takes_modules = object->is.kind == OBJECT_MODULE;

	for_each_item(other, store)
		takes_modules |= (*other)->is.kind == OBJECT_MODULE && ((*other)->wants & WANTS_SYMBOLS);
	for_each_item(other, store) {
		bool is_taken = (*other)->is.kind == OBJECT_MODULE
					? takes_modules
					: *other == object || ((*other)->wants & WANTS_SYMBOLS);

		if (is_in_kallsyms(*other) && is_taken)
			vector__push(objects, *other);
	}
}

static void load_from_kallsyms(const struct object_store *store, const object_list *objects)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	AUTO_FREE object_list lacking = { 0 };

	pthread_mutex_lock(&lock);
	for_each_item(object, objects) {
		if (!(*object)->symbols_once.is_done)
			vector__push(&lacking, *object);
	}
	kernel_symbols__load(store, &lacking);
	for_each_item(loaded, &lacking)
		(*loaded)->symbols_once.is_done = true;
	pthread_mutex_unlock(&lock);
}

struct object *object_loader__find_owner(const struct object_store *store, struct object *object)
{
	if (object->first_alias == object)
		return object;
	if (once__begin(&object->owner_once)) {
		if (object_files__can_substitute(store, object->first_alias, object))
			object->owner = object->first_alias;
		once__end(&object->owner_once);
	}
	return object->owner;
}

static void load_symbols(const struct object_store *store, struct object *object)
{
	struct object *owner = object_loader__find_owner(store, object);

	if (owner != object) {
		object_loader__symbols(store, owner);
		object->problem = owner->problem;
	} else if (object->is.kind == OBJECT_ONE_SYMBOL) {
		name_after_itself(object);
	} else {
		elf_symbols__load(store, object);
	}
}

void object_loader__symbols(const struct object_store *store, struct object *object)
{
	AUTO_FREE object_list company = { 0 };

	if (is_in_kallsyms(object)) {
		list_kallsyms_company(store, object, &company);
		load_from_kallsyms(store, &company);
	} else if (once__begin(&object->symbols_once)) {
		load_symbols(store, object);
		once__end(&object->symbols_once);
	}
}

/* Returns false if `*file`, which may be NULL, remains the original. */
static bool detach_dwarf(struct elf_file **file, unsigned int parts)
{
	GElf_Shdr header;

	if (!*file)
		return true;

	/* What is compressed ends up in memory anyway, and would be slow to decompress again. */
	bool is_compressed =
		elf_file__section_named(*file, ".debug_info", &header) && (header.sh_flags & SHF_COMPRESSED);

	if (!(*file)->is_snapshot && !is_compressed && elf_snapshot__measure(*file, parts) > MAX_DETACHED_SIZE)
		return false;
	return elf_snapshot__detach_file(file, parts);
}

static struct debug_info *read_debug_info(const struct object_store *store, struct object *object)
{
	unsigned int parts = store->reads_lines ? ELF_PART_INLINES | ELF_PART_LINES : ELF_PART_INLINES;
	AUTO_ELF *binary = object_files__open_binary(store, object, parts);
	AUTO_FREE segment_list segments = { 0 };

	if (!binary)
		return NULL;
	object_files__list_segments(object, binary, &segments);

	AUTO_ELF *file = elf_file__has_dwarf(binary, "debug_info")
				 ? TAKE(binary)
				 : object_files__open_debug_file(store, object, binary, "debug_info");

	if (!file)
		return NULL;

	AUTO_ELF *shared = object_files__open_shared(store, file);

	/* A vmlinux is too large to copy, and is not rebuilt or unmounted while its kernel runs. */
	if (store->sources.is_capturing && object->is.kind == OBJECT_FILE)
		object->debug_info_maps_file = !detach_dwarf(&file, parts) || !detach_dwarf(&shared, parts);
	return debug_info__new(file, shared, &segments, store->reads_lines, pool__size(store->sources.pool));
}

struct debug_info *object_loader__debug_info(const struct object_store *store, struct object *object)
{
	if (!store->reads_lines && object->stored && object->stored->has_calls)
		return NULL;

	struct object *owner = object_loader__find_owner(store, object);

	if (once__begin(&owner->source_once)) {
		owner->debug_info = read_debug_info(store, owner);
		once__end(&owner->source_once);
	}
	return owner->debug_info;
}

void object_loader__want(struct object_store *store, u32 id, u64 address, unsigned int wants)
{
	struct object *object = store->items[id];

	if ((wants & ~object->wants & WANTS_SYMBOLS) && object->stored &&
	    symbol_table__find(&object->stored->symbols, address))
		wants &= ~(unsigned int)WANTS_SYMBOLS;
	if (wants & ~object->wants) {
		object->wants |= wants;
		store->has_new_wants = true;
	}
}

/* The store may gain objects meanwhile, so an errand has its own at hand. */
struct loading {
	const struct object_store *store;
	struct object *object;
	unsigned int part;
	object_list kallsyms_company;
};

static void load(void *context)
{
	AUTO_FREE struct loading *loading = context;
	AUTO_FREE object_list company = loading->kallsyms_company;

	if (loading->store->is_closing)
		return;
	if (company.count)
		load_from_kallsyms(loading->store, &company);
	else if (loading->part == WANTS_SOURCE)
		object_loader__debug_info(loading->store, loading->object);
	else
		object_loader__symbols(loading->store, loading->object);
}

static void send_for(const struct object_store *store, struct object *object, unsigned int part)
{
	if (!(object->wants & ~object->sent_for & part))
		return;

	struct loading *loading = NEW(struct loading);

	*loading = (struct loading){ .store = store, .object = object, .part = part };
	object->sent_for |= part;
	if (part == WANTS_SYMBOLS && is_in_kallsyms(object))
		list_kallsyms_company(store, object, &loading->kallsyms_company);
	for_each_item(other, &loading->kallsyms_company)
		(*other)->sent_for |= part;
	pool__send(store->sources.pool, load, loading);
}

/* The slowest start first: kallsyms, and then DWARF. */
void object_loader__start(struct object_store *store)
{
	if (!atomic_exchange(&store->has_new_wants, false))
		return;
	for_each_item(object, store) {
		if (is_in_kallsyms(*object))
			send_for(store, *object, WANTS_SYMBOLS);
	}
	for_each_item(object, store)
		send_for(store, *object, WANTS_SOURCE);
	for_each_item(object, store)
		send_for(store, *object, WANTS_SYMBOLS);
}

void object_loader__finish(struct object_store *store)
{
	object_loader__start(store);
	pool__finish_errands(store->sources.pool);
}
