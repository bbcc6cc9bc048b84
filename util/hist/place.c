#include "util/hist/place.h"

#define SITES_A_TASK 128

struct resolution {
	struct sites *sites;
	const struct fold *fold;
	struct interner *strings;
	place_table *places;
	keyed_vector order; /* by address */
	size_t tasks_a_worker;
	struct buffer scratch;
};

int place__compare(const struct place *a, const struct place *b)
{
	if (a->key.where != b->key.where)
		return COMPARE(a->key.where, b->key.where);
	if (a->key.address != b->key.address)
		return place__is_inlined(a) ? strcmp(a->name, b->name) : COMPARE(a->key.address, b->key.address);
	return strcmp(a->line ? a->line : "", b->line ? b->line : "");
}

static void look_up(void *context, size_t task, u32 worker)
{
	const struct resolution *resolution = context;
	const struct object_store *objects = &resolution->fold->sink.machine->objects;
	/* Tasks that run together lie far apart, so that they seldom wait for the same unit. */
	size_t nr_workers = pool__size(resolution->fold->pool);
	size_t first = (task % nr_workers * resolution->tasks_a_worker + task / nr_workers) * SITES_A_TASK;

	for (size_t i = first; i < MIN(first + SITES_A_TASK, resolution->order.count); i++) {
		struct site *site = &resolution->sites->table.items[resolution->order.items[i].number];
		u32 object = where__object(site->key.where);
		bool is_return = site->key.where & WHERE_IS_RETURN;

		site->symbol = object_store__find_symbol(objects, object, site->key.address, is_return);
		site->position = object_store__find_source(objects, object, site->key.address, is_return);
	}
}

/* Where there is no line, perf shows the offset in the function, or else in the object. */
static u32 intern_line(struct resolution *resolution, const struct site *site, struct source_line line,
		       const char **file)
{
	struct buffer *text = &resolution->scratch;

	*file = !line.file ? "" : resolution->fold->settings.shows_full_paths ? line.file : basename(line.file);
	text->count = 0;
	if (line.file)
		buffer__format(text, "%s:%u", *file, line.number);
	else if (site->symbol)
		buffer__format(text, "%s+%" PRIu64, site->symbol->name, site->key.address - site->symbol->start);
	else
		buffer__format(text, "%s[%" PRIx64 "]",
			       resolution->fold->sink.machine->objects.items[where__object(site->key.where)]->is.name,
			       site->key.address);
	return interner__add(resolution->strings, text->items, text->count);
}

static u32 add_place(struct resolution *resolution, const struct site *site, struct source_position position)
{
	unsigned int needs = resolution->fold->settings.needs;
	const char *given = position.inlined ? position.inlined->name : site->symbol ? site->symbol->name : NULL;
	const char *name = given ? interner__string(resolution->strings, given) : NULL, *file;
	struct code_address key = { .address = site->symbol ? site->symbol->start : site->key.address,
				    .where = site->key.where & ~(WHERE_IS_SITE | WHERE_IS_RETURN) };

	key.where |= position.inlined ? WHERE_IS_INLINED : site->symbol ? WHERE_HAS_SYMBOL : 0;
	if (position.inlined)
		key.address = (uintptr_t)name;

	struct place *place = place_table__intern(resolution->places, &key);
	u32 function = place->function;

	*place = (struct place){ .key = key, .symbol = site->symbol, .name = name, .function = function };
	if (!(needs & (NEEDS_LINE | NEEDS_ADDRESS)))
		return function;
	if ((needs & NEEDS_ADDRESS) && !position.inlined)
		key.address = site->key.address;
	if (needs & NEEDS_LINE)
		key.link = intern_line(resolution, site, position.line, &file) + 1;
	place = place_table__intern(resolution->places, &key);
	*place = (struct place){ .key = key, .symbol = site->symbol, .name = name, .function = function };
	if (needs & NEEDS_LINE) {
		place->line = interner__get(resolution->strings, key.link - 1);
		place->file = interner__string(resolution->strings, file);
	}
	return table__index(resolution->places, place);
}

static void add_frames(struct resolution *resolution, const struct site *site, struct source_position position)
{
	if (position.inlined)
		add_frames(resolution, site, source_position__outer(position));
	vector__push(&resolution->sites->frames, add_place(resolution, site, position));
}

void sites__resolve(struct sites *sites, const struct fold *fold, struct interner *strings, place_table *places)
{
	struct resolution resolution = { .sites = sites, .fold = fold, .strings = strings, .places = places };
	AUTO_FREE keyed_vector scratch = { 0 };

	for_each_item(site, &sites->table)
		vector__push(&resolution.order,
			     (struct keyed){ .key = (u64)where__object(site->key.where) << 32 | (u32)site->key.address,
					     .number = table__index(&sites->table, site) });
	keyed__sort(&resolution.order, &scratch);
	size_t a_turn = (size_t)SITES_A_TASK * pool__size(fold->pool);

	resolution.tasks_a_worker = (resolution.order.count + a_turn - 1) / a_turn;
	pool__run(fold->pool, resolution.tasks_a_worker * pool__size(fold->pool), look_up, &resolution);
	for_each_item(site, &sites->table) {
		site->own_place = add_place(&resolution, site, (struct source_position){ .line = site->position.line });
		site->first_frame = (u32)sites->frames.count;
		if (site->position.inlined && (fold->settings.needs & NEEDS_INLINES))
			add_frames(&resolution, site, site->position);
		else
			vector__push(&sites->frames, site->own_place);
		site->nr_frames = (u32)sites->frames.count - site->first_frame;
	}
	vector__free(&resolution.order);
	buffer__free(&resolution.scratch);
}

void sites__free(struct sites *sites)
{
	table__free(&sites->table);
	vector__free(&sites->frames);
}
