/* Merges the workers' tables into a profile. Each step runs on all workers, into tables that they share. */
#include "util/hist/profile.h"

#include "util/base/shared-table.h"
#include "util/object/object-loader.h"

#define BATCH 4096
#define LOOKAHEAD 16

struct merge {
	struct table_sharing shared_places, shared_sites, shared_frames, shared_tallies;
	struct profile *profile;
	struct fold *fold;
	struct object_store *objects;
	struct sites sites;
	_Atomic u64 nr_sites, nr_frames;				   /* bounds on the distinct ones */
	u32 *contexts[POOL_MAX_WORKERS], *frame_numbers[POOL_MAX_WORKERS]; /* the profile's, by each worker's */
};

/* Some of one worker's frames or tallies, each of which begins with its address. */
struct batch {
	u8 *items;
	size_t count, item_size;
	bool is_of_frames;
	u32 worker, first;
};

static ALWAYS_INLINE struct code_address *batch__at(const struct batch *batch, size_t index)
{
	return (struct code_address *)(batch->items + MIN(index, batch->count - 1) * batch->item_size);
}

/* Tasks go round the workers' tables, a batch from each. */
static struct batch batch_of(const struct merge *merge, size_t task)
{
	size_t nr_tables = 2 * (size_t)pool__size(merge->fold->pool), first = task / nr_tables * BATCH;
	u32 index = (u32)(task % nr_tables / 2);
	const struct fold_worker *worker = &merge->fold->workers[index];
	const struct table *table = task % 2 ? &worker->frames.untyped : &worker->tallies.untyped;
	size_t item_size = task % 2 ? sizeof(struct raw_frame) : sizeof(struct raw_tally);

	if (first >= table->count)
		return (struct batch){ 0 };
	return (struct batch){ .items = (u8 *)table->items + first * item_size,
			       .count = MIN(table->count - first, BATCH),
			       .item_size = item_size,
			       .is_of_frames = task % 2,
			       .worker = index,
			       .first = (u32)first };
}

static void run_batches(struct merge *merge, pool_task *task)
{
	size_t nr_workers = pool__size(merge->fold->pool), longest = 0;

	for (const struct fold_worker *worker = merge->fold->workers; worker < merge->fold->workers + nr_workers;
	     worker++)
		longest = MAX(longest, MAX(worker->tallies.count, worker->frames.count));
	pool__run(merge->fold->pool, ROUND_UP(longest, BATCH) / BATCH * 2 * nr_workers, task, merge);
}

/* Moves an address to the start of its symbol, unless it is needed exactly or is a site. Returns whether it is one. */
static bool find_symbol(const struct merge *merge, struct code_address *code)
{
	unsigned int needs = merge->fold->settings.needs;
	u32 object = where__object(code->where);

	if ((needs & NEEDS_LINE) || ((needs & NEEDS_INLINES) && object_store__has_source(merge->objects, object))) {
		code->where |= WHERE_IS_SITE;
		return true;
	}

	const struct symbol *symbol =
		object_store__find_symbol(merge->objects, object, code->address, code->where & WHERE_IS_RETURN);

	if (!symbol || !(needs & NEEDS_ADDRESS))
		code->where &= ~WHERE_IS_RETURN;
	code->where |= symbol ? WHERE_HAS_SYMBOL : 0;
	if (symbol && !(needs & NEEDS_ADDRESS))
		code->address = symbol->start;
	return false;
}

static void find_symbols(void *context, size_t task, u32 thread)
{
	struct merge *merge = context;
	struct batch batch = batch_of(merge, task);
	u64 nr_sites = 0;

	for (size_t i = 0; i < batch.count && (batch.is_of_frames || (merge->fold->settings.needs & NEEDS_SYMBOL)); i++)
		nr_sites += find_symbol(merge, batch__at(&batch, i));
	merge->nr_sites += nr_sites;
}

static ALWAYS_INLINE struct code_address place_key(const struct code_address *code)
{
	return (struct code_address){ .address = code->address, .where = code->where };
}

/* Replaces each address by the index of its place or site. The tables outgrow the cache, so loops here fetch ahead. */
static void find_places(void *context, size_t task, u32 thread)
{
	struct merge *merge = context;
	struct batch batch = batch_of(merge, task);

	for (size_t i = 0; i < batch.count; i++) {
		struct code_address *code = batch__at(&batch, i), key = place_key(code),
				    ahead = place_key(batch__at(&batch, i + LOOKAHEAD));

		table__prefetch(&merge->profile->places, &ahead);
		code->address =
			key.where & WHERE_IS_SITE
				? table__intern_shared(&merge->sites.table, &merge->shared_sites, thread, &key)
				: table__intern_shared(&merge->profile->places, &merge->shared_places, thread, &key);
	}
}

static void merge_places(struct merge *merge, u64 nr_addresses, struct interner *strings)
{
	place_table *places = &merge->profile->places;
	u32 first = places->count;

	table__begin_sharing(places, &merge->shared_places, merge->fold->pool, nr_addresses - merge->nr_sites);
	table__begin_sharing(&merge->sites.table, &merge->shared_sites, merge->fold->pool, merge->nr_sites);
	run_batches(merge, find_places);
	table__end_sharing(places, &merge->shared_places);
	table__end_sharing(&merge->sites.table, &merge->shared_sites);
	table__seal(&merge->sites.table);
	for (struct place *place = places->items + first; place < places->items + places->count; place++) {
		place->function = table__index(places, place);
		if (!(place->key.where & WHERE_HAS_SYMBOL))
			continue;
		place->symbol = object_store__find_symbol(merge->objects, where__object(place->key.where),
							  place->key.address, place->key.where & WHERE_IS_RETURN);
		place->name = interner__string(strings, place->symbol->name);
	}
	sites__resolve(&merge->sites, merge->fold, strings, places);
	table__seal(places);
}

static ALWAYS_INLINE const struct site *site_of(const struct merge *merge, const struct code_address *code)
{
	return code->where & WHERE_IS_SITE ? &merge->sites.table.items[code->address] : NULL;
}

static void count_frames(void *context, size_t task, u32 thread)
{
	struct merge *merge = context;
	struct batch batch = batch_of(merge, task);
	u64 count = 0;

	for (size_t i = 0; i < batch.count; i++) {
		const struct site *site = site_of(merge, batch__at(&batch, i));

		count += site && site->nr_frames > 1 ? site->nr_frames : batch.is_of_frames;
	}
	merge->nr_frames += count;
}

static ALWAYS_INLINE u32 intern_frames(struct merge *merge, u32 thread, u32 caller, const struct code_address *code)
{
	const struct site *site = site_of(merge, code);

	for (u32 i = 0; i < (site ? site->nr_frames : 1); i++) {
		struct frame_key key = { caller,
					 site ? merge->sites.frames.items[site->first_frame + i] : (u32)code->address };

		caller = table__intern_shared(&merge->profile->frames, &merge->shared_frames, thread, &key) + 1;
	}
	return caller;
}

/* A sample in inlined code counts as the real function's own, under a stack that goes on into what was inlined. */
static ALWAYS_INLINE struct tally_key tally_key(struct merge *merge, u32 thread, const struct raw_key *raw,
						const u32 *contexts, const u32 *frame_numbers)
{
	const struct site *site = site_of(merge, &raw->code);
	struct tally_key key = { .context = contexts[raw->context],
				 .place = site ? site->own_place : (u32)raw->code.address,
				 .frame = frame_numbers[raw->code.link],
				 .heads_stack = raw->heads_stack };

	if (site && site->nr_frames > 1 && key.heads_stack) {
		key.frame = intern_frames(merge, thread, key.frame, &raw->code);
		key.heads_stack = false;
	}
	return key;
}

static ALWAYS_INLINE void add_shared(u64 *sum, u64 more)
{
	__atomic_fetch_add(sum, more, __ATOMIC_RELAXED);
}

static void add_tally(struct merge *merge, u32 thread, const struct fold_worker *worker, u32 index,
		      const struct tally_key *key)
{
	struct profile *profile = merge->profile;
	u32 merged = table__intern_shared(&profile->tallies, &merge->shared_tallies, thread, key);

	add_shared(&profile->tallies.items[merged].samples, worker->tallies.items[index].samples);
	add_shared(&profile->tallies.items[merged].period, worker->tallies.items[index].period);
	for (size_t i = 0; index < worker->weights.count && i < SAMPLE_NR_WEIGHTS; i++)
		add_shared(&profile->fresh_weights.items[merged].sums[i], worker->weights.items[index].sums[i]);
}

/* A frame needs its caller's number, so one task takes all of a worker's. */
static void merge_frames(void *context, size_t task, u32 thread)
{
	struct merge *merge = context;
	struct fold_worker *worker = &merge->fold->workers[task];
	const struct raw_frame *frames = worker->frames.items;
	u32 *numbers = merge->frame_numbers[task] = NEW_ARRAY(u32, (size_t)worker->frames.count + 1);

	for (u32 i = 0; i < worker->frames.count; i++)
		numbers[i + 1] = intern_frames(merge, thread, numbers[frames[i].key.link], &frames[i].key);
	table__free(&worker->frames);
}

/* The frames are gone by now, so every batch is of tallies. */
static void add_tallies(void *context, size_t task, u32 thread)
{
	struct merge *merge = context;
	struct batch batch = batch_of(merge, task);
	const struct fold_worker *worker = &merge->fold->workers[batch.worker];
	u32 end = batch.first + (u32)batch.count;
	struct tally_key keys[LOOKAHEAD];

	for (u32 i = batch.first; i < end + LOOKAHEAD; i++) {
		struct tally_key *key = &keys[i % LOOKAHEAD];

		if (i >= batch.first + LOOKAHEAD && worker->tallies.items[i - LOOKAHEAD].samples)
			add_tally(merge, thread, worker, i - LOOKAHEAD, key);
		if (i >= end)
			continue;
		*key = tally_key(merge, thread, &worker->tallies.items[i].key, merge->contexts[batch.worker],
				 merge->frame_numbers[batch.worker]);
		table__prefetch(&merge->profile->tallies, key);
	}
}

static void drop_unused_tallies(struct profile *profile)
{
	for (u32 i = profile->tallies.count; i-- > profile->absorbed.count;) {
		if (profile->tallies.items[i].samples)
			continue;
		profile->tallies.items[i] = profile->tallies.items[--profile->tallies.count];
		if (profile->fresh_weights.count)
			profile->fresh_weights.items[i] = profile->fresh_weights.items[profile->tallies.count];
	}
}

static void merge_tallies(struct merge *merge, u64 nr_tallies)
{
	struct profile *profile = merge->profile;

	run_batches(merge, count_frames);
	table__begin_sharing(&profile->frames, &merge->shared_frames, merge->fold->pool, merge->nr_frames);
	table__begin_sharing(&profile->tallies, &merge->shared_tallies, merge->fold->pool, nr_tallies);
	for (u32 i = 0; i < pool__size(merge->fold->pool); i++) {
		const struct fold_worker *worker = &merge->fold->workers[i];

		merge->contexts[i] = NEW_ARRAY(u32, worker->contexts.count);
		for (u32 at = 0; at < worker->contexts.count; at++)
			merge->contexts[i][at] =
				profile__copy_context(profile, worker->contexts.items[at].key, &worker->details);
		if (worker->weights.count)
			vector__at(&profile->fresh_weights, profile->tallies.untyped.capacity);
	}
	pool__run(merge->fold->pool, pool__size(merge->fold->pool), merge_frames, merge);
	run_batches(merge, add_tallies);
	for (u32 i = 0; i < pool__size(merge->fold->pool); i++) {
		fold_worker__clear(&merge->fold->workers[i]);
		free(merge->contexts[i]);
		free(merge->frame_numbers[i]);
	}
	table__end_sharing(&profile->frames, &merge->shared_frames);
	table__end_sharing(&profile->tallies, &merge->shared_tallies);
	table__seal(&profile->frames);
	table__seal(&profile->tallies);
	drop_unused_tallies(profile);
}

void profile__merge(struct profile *profile, struct fold *fold, struct interner *strings)
{
	AUTO_FREE struct merge *merge = NEW(struct merge);
	bool needs_source_later = fold->settings.needs & NEEDS_SOURCE_LATER;
	u64 nr_tallies = 0, nr_frames = 0;

	merge->profile = profile;
	merge->fold = fold;
	merge->objects = &fold->sink.machine->objects;
	for (struct fold_worker *worker = fold->workers; worker < fold->workers + pool__size(fold->pool); worker++) {
		nr_tallies += worker->tallies.count;
		nr_frames += worker->frames.count;
		table__seal(&worker->tallies);
		table__seal(&worker->frames);
	}
	/* Source that is not needed yet may go on loading. */
	if (!needs_source_later)
		object_loader__finish(merge->objects);
	run_batches(merge, find_symbols);
	merge_places(merge, nr_tallies + nr_frames, strings);
	if (!needs_source_later)
		object_store__drop_sources(merge->objects);
	merge_tallies(merge, nr_tallies);
	sites__free(&merge->sites);
}
