/* The life cycle of objects: their ids, their aliases and their memory. */
#include "util/base/text.h"
#include "util/object/cfi.h"
#include "util/object/debug-info.h"
#include "util/object/jit.h"
#include "util/object/object.h"
#include "util/object/stored-names.h"

/* As the anchor of a file, it marks the object that stands for the paths past `max_aliases`. */
#define OTHER_PATHS_ANCHOR 1

void object_store__init(struct object_store *store, const struct object_sources *sources)
{
	*store = (struct object_store){ .sources = *sources, .stored = stored_index__new(sources->stored_names) };
	object_store__intern(store, &(struct object_identity){ .path = "[unknown]" });
	object_store__intern(store, &(struct object_identity){ .kind = OBJECT_ONE_SYMBOL, .path = "[cut]" });
}

void object_identity__add_key(const struct object_identity *identity, struct buffer *key)
{
	const struct file_identity *file = &identity->file;

	buffer__add_u32(key, identity->kind);
	buffer__add_u64(key, identity->anchor);
	buffer__add_u64(key, file->inode);
	buffer__add_u64(key, file->build_id.size ? 0 : file->generation);
	buffer__add(key, file->build_id.bytes, sizeof(file->build_id.bytes));
	buffer__add_text(key, identity->path);
}

static bool has_content_key(const struct object_identity *identity)
{
	return identity->kind == OBJECT_FILE && (identity->file.build_id.size || identity->file.inode);
}

static void init_object(struct object *object, u32 id, const struct object_identity *identity)
{
	const char *name = identity->name ? identity->name : basename(identity->path);

	*object = (struct object){ .id = id, .is = *identity, .first_alias = object, .owner = object };
	object->strings = memory__format("%s%c%s%c%s", identity->path, '\0', name, '\0',
					 identity->anchor_name ? identity->anchor_name : "");
	object->is.path = object->strings;
	object->is.name = object->is.path + strlen(object->is.path) + 1;
	object->is.anchor_name = object->is.name + strlen(object->is.name) + 1;
	object->symbols.path = object->is.path;
}

static void add_to_index(struct object_store *store, struct object *object, const struct buffer *key)
{
	*vector__at(&store->ids_by_identity, interner__add(&store->identities, key->items, key->count)) = object->id;
	if (has_content_key(&object->is) && object->first_alias == object) {
		struct content_key content = file_identity__get_content_key(&object->is.file);

		table__intern(&store->aliases, &content)->first = object;
	}
}

static struct object *find_first_alias(const struct object_store *store, const struct object_identity *identity)
{
	struct content_key content = file_identity__get_content_key(&identity->file);
	const struct alias_entry *entry = has_content_key(identity) ? table__find(&store->aliases, &content) : NULL;

	return entry ? entry->first : NULL;
}

/* Returns the object that stands for `identity`, whose binary has reached `max_aliases`. */
static struct object *intern_other_paths(struct object_store *store, struct object *first,
					 const struct object_identity *identity)
{
	AUTO_FREE char *name = memory__format("%s (other paths)", first->is.name);
	struct object_identity other_paths = first->is;

	if (text__equal(basename(identity->path), first->is.name))
		return first;
	other_paths.name = name;
	other_paths.anchor = OTHER_PATHS_ANCHOR;
	return object_store__intern(store, &other_paths);
}

static struct object *allocate_object(struct object_store *store, const struct object_identity *identity)
{
	u32 id = store->free_ids.count ? store->free_ids.items[--store->free_ids.count] : (u32)store->count;

	if (id == store->count)
		vector__push(store, NEW(struct object));
	free(store->items[id]->strings);
	init_object(store->items[id], id, identity);
	return store->items[id];
}

struct object *object_store__intern(struct object_store *store, const struct object_identity *identity)
{
	AUTO_BUFFER(key);
	u32 index;

	object_identity__add_key(identity, &key);
	if (interner__find(&store->identities, key.items, key.count, &index))
		return store->items[store->ids_by_identity.items[index]];

	struct object *first = find_first_alias(store, identity);

	if (first && store->max_aliases && first->nr_aliases >= store->max_aliases &&
	    identity->anchor != OTHER_PATHS_ANCHOR)
		return intern_other_paths(store, first, identity);
	/* Loading asks which kernel was recorded. */
	if (identity->kind == OBJECT_KERNEL)
		pool__finish_errands(store->sources.pool);

	struct object *object = allocate_object(store, identity);

	if (first)
		object->first_alias = first;
	object->first_alias->nr_aliases++;
	add_to_index(store, object, &key);
	if (identity->kind == OBJECT_KERNEL)
		store->kernel = object;
	if (identity->kind == OBJECT_JIT)
		object->jit = NEW(struct jit);
	stored_index__fill(store->stored, &key, object);
	if (object->stored)
		object->stored->symbols.path = object->is.path;
	return object;
}

void object__unload(struct object *object)
{
	symbol_table__free(&object->symbols);
	object->symbols = (struct symbol_table){ .path = object->is.path };
	for (size_t i = 0; i < ARRAY_SIZE(object->symbol_files); i++)
		elf_file__free(TAKE(object->symbol_files[i]));
	debug_info__free(TAKE(object->debug_info));
	cfi__free(TAKE(object->cfi));
	object->owner = object;
	object->wants = 0;
	object->sent_for = 0;
	object->owner_once.is_done = false;
	object->symbols_once.is_done = false;
	object->source_once.is_done = false;
	object->cfi_once.is_done = false;
}

static void free_members(struct object *object)
{
	object__unload(object);
	retained_symbols__free(&object->retained_symbols);
	jit__free(object->jit);
	stored_names__free(object->stored);
	free(object->strings);
}

void object_store__remove(struct object_store *store, struct object *object)
{
	free_members(object);
	init_object(object, object->id, &(struct object_identity){ .path = "" });
	object->is_free = true;
	vector__push(&store->free_ids, object->id);
}

static void free_index(struct object_store *store)
{
	interner__free(&store->identities);
	vector__free(&store->ids_by_identity);
	table__free(&store->aliases);
}

void object_store__rebuild_index(struct object_store *store)
{
	AUTO_BUFFER(key);

	free_index(store);
	store->id_epoch++;
	for_each_item(object, store)
		(*object)->nr_aliases = 0;
	for_each_item(object, store) {
		if ((*object)->is_free)
			continue;
		key.count = 0;
		object_identity__add_key(&(*object)->is, &key);
		add_to_index(store, *object, &key);
		(*object)->first_alias->nr_aliases++;
	}
}

void object_store__free(struct object_store *store)
{
	store->is_closing = true;
	pool__finish_errands(store->sources.pool);
	for_each_item(object, store) {
		free_members(*object);
		free(*object);
	}
	vector__free(store);
	vector__free(&store->free_ids);
	free_index(store);
	stored_index__free(store->stored);
}
