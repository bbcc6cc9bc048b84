#include "util/object/object-eviction.h"

#include "util/object/jit.h"
#include "util/object/live-files.h"

/* Marks what `object` points to. */
static void mark_dependencies(const struct object *object, object_use_list *uses)
{
	const struct object *dump = object->jit ? object->jit->dump_object : NULL;

	if (object->id <= OBJECT_CUT || object->is.kind == OBJECT_KERNEL || object->is_pinned)
		object_use_list__mark(uses, object->id, OBJECT_REFERENCED);
	/* A compiler may map its jitdump before any code. */
	if (dump)
		object_use_list__mark(uses, object->id, uses->items[dump->id]);

	enum object_use use = uses->items[object->id];

	object_use_list__mark(uses, object->first_alias->id, use);
	if (dump) {
		object_use_list__mark(uses, dump->id, use);
		object_use_list__mark(uses, dump->first_alias->id, use);
	}
}

void object_store__evict(struct object_store *store, object_use_list *uses)
{
	size_t nr_free_before = store->free_ids.count;
	bool frees_symbols = false;

	pool__finish_errands(store->sources.pool);
	vector__at(uses, store->count - 1);
	for_each_item(object, store)
		mark_dependencies(*object, uses);
	for_each_item(item, store) {
		struct object *object = *item;
		enum object_use use = uses->items[object->id];

		frees_symbols |= use != OBJECT_MAPPED && object->is.kind == OBJECT_FILE && object->symbols.count;
		if (use == OBJECT_UNUSED && !object->is_free)
			object_store__remove(store, object);
		else if (use == OBJECT_REFERENCED && object->is.kind == OBJECT_FILE)
			object__unload(object);
		else if (use == OBJECT_MAPPED && object->is.kind == OBJECT_FILE)
			live_files__touch(store->sources.live, &object->is.file);
	}
	if (store->free_ids.count > nr_free_before)
		object_store__rebuild_index(store);
	if (frees_symbols)
		memory__trim_heap();
}
