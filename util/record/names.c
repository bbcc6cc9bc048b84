#include "util/record/names.h"

#include "util/object/object-loader.h"
#include "util/object/stored-names.h"
#include "util/pipeline/hits.h"

#define HITS_A_TASK 256

struct naming {
	struct object_store *objects;
	const struct hit *hits;		   /* by object and address */
	struct sampled_address *addresses; /* by hit */
	size_t count;
	bool wants_calls;
};

static int compare_hits(const void *left, const void *right)
{
	const struct hit_key *a = left, *b = right;

	if (a->object != b->object)
		return COMPARE(a->object, b->object);
	return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(b->is_return, a->is_return);
}

static void look_up(void *context, size_t task, u32 worker)
{
	const struct naming *naming = context;

	for (size_t i = task * HITS_A_TASK; i < MIN((task + 1) * HITS_A_TASK, naming->count); i++) {
		const struct hit_key *hit = &naming->hits[i].key;

		naming->addresses[i] =
			(struct sampled_address){ .address = hit->address,
						  .is_return = hit->is_return,
						  .symbol = object_store__find_symbol(naming->objects, hit->object,
										      hit->address, hit->is_return) };
		if (naming->wants_calls)
			naming->addresses[i].inlined =
				object_store__find_source(naming->objects, hit->object, hit->address, hit->is_return)
					.inlined;
	}
}

static void add_section(struct analysis *analysis, hit_table *hits, struct buffer *section)
{
	AUTO_FREE struct sampled_address *addresses = NEW_ARRAY(struct sampled_address, hits->count);
	struct naming naming = { .objects = &analysis->machine->objects,
				 .hits = hits->items,
				 .addresses = addresses,
				 .count = hits->count,
				 .wants_calls =
					 event_list__any_has(&analysis->recording->events, PERF_SAMPLE_CALLCHAIN) };

	table__seal(hits);
	if (hits->count)
		qsort(hits->items, hits->count, sizeof(*hits->items), compare_hits);
	for_each_item(hit, hits)
		object_loader__want(naming.objects, hit->key.object, hit->key.address,
				    naming.wants_calls ? WANTS_SYMBOLS | WANTS_SOURCE : WANTS_SYMBOLS);
	object_loader__finish(naming.objects);
	pool__run(analysis->pool, ROUND_UP(naming.count, HITS_A_TASK) / HITS_A_TASK, look_up, &naming);
	stored_names__begin_section(section);
	for (size_t first = 0, end = 0; first < hits->count; first = end) {
		u32 object = hits->items[first].key.object;

		while (end < hits->count && hits->items[end].key.object == object)
			end++;
		stored_names__add_object(naming.objects->items[object], addresses + first, end - first,
					 naming.wants_calls && object_store__has_source(naming.objects, object),
					 section);
	}
}

struct error *names__store(struct data_writer *writer, struct live_files *files, struct stack_counts *stacks)
{
	AUTO_FREE char *path = data_writer__readable_path(writer);
	CLEANUP(hit_table__free) hit_table hits = { 0 };
	AUTO_ANALYSIS(analysis);
	AUTO_BUFFER(section);

	if (!path)
		return NULL;
	/* The file is this user's own, whatever owner the file system gave it. */
	TRY(analysis__open(&analysis, &(struct analysis_options){ .path = path, .force = true }));
	analysis.machine->objects.sources.trusts_anyone = false;
	analysis.machine->objects.sources.live = files;
	TRY(hits__collect(&analysis, &hits));
	*stacks = pipeline__stack_counts(analysis.pipeline);
	add_section(&analysis, &hits, &section);
	return data_writer__add_names(writer, &section);
}
