#include "util/hist/foresight.h"

#include "util/object/object-loader.h"

static void want(struct object_store *objects, const struct code_address *code, unsigned int wants)
{
	object_loader__want(objects, where__object(code->where), code->address - !!(code->where & WHERE_IS_RETURN),
			    wants);
}

/* Only a name tells which object has the function, so the search stops at symbols that are still being read. */
static void search_for_named(struct fold *fold, struct fold_worker *worker)
{
	struct object_store *objects = &fold->sink.machine->objects;

	for (u32 *at = &worker->foresight.nr_searched; *at < worker->tallies.count && !fold->has_found_named; ++*at) {
		const struct code_address *code = &worker->tallies.items[*at].key.code;
		const struct object *object = objects->items[where__object(code->where)];

		if (object__awaits_symbols(object))
			return;

		const struct symbol *symbol = object_store__find_symbol(objects, object->id, code->address, false);

		if (symbol && filter__selects_code(fold->settings.filter, object, symbol->name)) {
			want(objects, code, WANTS_SOURCE);
			fold->has_found_named = true;
		}
	}
}

void foresight__want_objects(struct fold *fold, struct fold_worker *worker)
{
	struct object_store *objects = &fold->sink.machine->objects;
	struct foresight *seen = &worker->foresight;
	unsigned int needs = fold->settings.needs;
	bool searches = (needs & NEEDS_SOURCE_LATER) && fold->settings.filter->symbols.count;
	bool wants_every_source = (needs & (NEEDS_LINE | NEEDS_INLINES)) || ((needs & NEEDS_SOURCE_LATER) && !searches);
	unsigned int wants = WANTS_SYMBOLS | (wants_every_source ? WANTS_SOURCE : 0U);

	for (; seen->nr_frames < worker->frames.count; seen->nr_frames++)
		want(objects, &worker->frames.items[seen->nr_frames].key, wants);
	for (; seen->nr_tallies < worker->tallies.count && (needs & NEEDS_SYMBOL); seen->nr_tallies++)
		want(objects, &worker->tallies.items[seen->nr_tallies].key.code, wants);
	if (searches)
		search_for_named(fold, worker);
}
