#include "util/hist/hists.h"

#define NO_PLACE UINT32_MAX
#define LOOKAHEAD ((size_t)8)

enum {
	MATCH_UNKNOWN,
	MATCH_YES,
	MATCH_NO
};

unsigned int hists_settings__needs(const struct hists_settings *settings)
{
	const struct filter *filter = settings->filter;
	unsigned int needs = 0;

	for_each_item(key, &settings->keys)
		needs |= (*key)->needs;
	needs |= (filter->comms.count ? NEEDS_COMM : 0U) | (filter->pids.count ? NEEDS_PID : 0U) |
		 (filter->tids.count ? NEEDS_TID : 0U);
	needs |= (filter->dsos.count ? NEEDS_OBJECT : 0U) |
		 (filter->symbols.count || settings->hides_unresolved ? NEEDS_SYMBOL : 0U);
	needs |= settings->hides_orphans ? NEEDS_PARENT | NEEDS_STACK : 0U;
	return needs | (settings->accumulates_children ? NEEDS_STACK : 0U);
}

/* Returns the index of the table that `event` joins, or the number of tables if it starts one. */
static u32 choose_table(const struct hists *hists, const struct event *event)
{
	enum grouping grouping = hists->settings.grouping;
	u32 nr_tables = (u32)hists->tables.count;

	if (grouping == GROUP_AS_RECORDED && event->leader != event)
		return hists->positions[event->leader->index].table;
	if (grouping == GROUP_ALL && nr_tables && !(event__is_dummy(event) && event->leader == event))
		return nr_tables - 1;
	return nr_tables;
}

void hists__init(struct hists *hists, const struct hists_settings *settings, const struct sort_environment *environment)
{
	const struct event_list *events = &environment->recording->events;

	*hists = (struct hists){ .settings = *settings,
				 .environment = *environment,
				 .positions = NEW_ARRAY(struct hist_position, events->count) };
	hists->needs = hists_settings__needs(settings);
	for_each_item(item, events) {
		const struct event *event = *item;

		if (!event__is_first_instance(event)) {
			hists->positions[event->index] = hists->positions[event->logical->index];
			continue;
		}

		u32 table_index = choose_table(hists, event);
		struct hist_table *table = vector__at(&hists->tables, table_index);

		hists->positions[event->index] =
			(struct hist_position){ .table = table_index, .member = (u32)table->members.count };
		vector__push(&table->members, (struct hist_member){ .event = event->logical });
	}
}

static u32 intern_entry(struct hist_table *table, const struct sort_value *values, u32 level, u32 parent, u32 object,
			const struct symbol *symbol)
{
	u32 index = interner__add(&table->identities, values, (level + 1) * sizeof(*values));

	vector__at(&table->visits, index);
	if (index == table->entries.count)
		vector__push(
			&table->entries,
			(struct hist_entry){ .values = (const void *)interner__get(&table->identities, index),
					     .stats = arena__allocate(&table->stats,
								      table->members.count * sizeof(struct hist_stat)),
					     .symbol = symbol,
					     .object = object,
					     .level = level,
					     .parent = parent });
	return index;
}

static bool selects_place(const struct hists *hists, const struct place *place)
{
	return filter__selects_code(hists->settings.filter,
				    hists->environment.machine->objects.items[where__object(place->key.where)],
				    place->name) &&
	       (place->symbol || !hists->settings.hides_unresolved);
}

static u32 find_entry(struct hists *hists, const struct profile *profile, const struct tally *tally, u32 place,
		      u32 parent)
{
	const struct hists_settings *settings = &hists->settings;
	const struct context_key *context = &profile->contexts.items[tally->key.context].key;
	const struct interned *details =
		profile->details.table.count ? &profile->details.table.items[context->details] : NULL;
	const struct frame *target =
		hists->needs & NEEDS_BRANCH_TARGET ? profile__frame(profile, tally->key.frame) : NULL;
	struct hist_table *table = &hists->tables.items[hists->positions[context->event].table];
	struct subject subject = { .context = context,
				   .place = &profile->places.items[place],
				   .target = target ? &profile->places.items[target->key.place] : NULL,
				   .parent = parent == NO_PLACE ? NULL : &profile->places.items[parent],
				   .details = details ? (const void *)details->bytes : NULL,
				   .raw_size = details ? details->size - sizeof(struct details) : 0 };
	struct sort_value values[MAX_SORT_KEYS];
	u32 nr_keys = (u32)settings->keys.count, entry = NO_ENTRY, object = where__object(subject.place->key.where);

	if (!selects_place(hists, subject.place))
		return NO_ENTRY;
	values[0] = (struct sort_value){ 0 };
	for (u32 i = 0; i < nr_keys; i++) {
		values[i] = settings->keys.items[i]->value(settings->keys.items[i], &hists->environment, &subject);
		if (settings->is_hierarchy && i + 1 < nr_keys)
			entry = intern_entry(table, values, i, entry, object, subject.place->symbol);
	}
	return intern_entry(table, values, MAX(nr_keys, 1) - 1, entry, object, subject.place->symbol);
}

/* Frames repeat far more than samples do. */
static ALWAYS_INLINE u32 find_entry_again(struct hists *hists, const struct profile *profile, const struct tally *tally,
					  u32 place, u32 parent)
{
	struct entry_memo_key key = { .context = tally->key.context, .place = place, .parent = parent };
	struct place_memo *first = &hists->by_place[place];
	u32 nr_memos = hists->memos.count;

	if (parent == NO_PLACE && !first->context_number)
		*first = (struct place_memo){ .context_number = key.context + 1,
					      .entry = find_entry(hists, profile, tally, place, parent) };
	if (parent == NO_PLACE && first->context_number == key.context + 1)
		return first->entry;
	struct entry_memo *memo = table__intern(&hists->memos, &key);

	if (hists->memos.count > nr_memos)
		memo->entry = find_entry(hists, profile, tally, place, parent);
	return memo->entry;
}

/* Lists the places of a stack, the innermost first. */
static void list_chain(struct hists *hists, const struct profile *profile, const struct tally *tally)
{
	const struct frame *frame = hists->needs & NEEDS_BRANCHES ? NULL : profile__frame(profile, tally->key.frame);

	hists->chain.count = 0;
	if (tally->key.heads_stack)
		vector__push(&hists->chain, tally->key.place);
	for (; frame; frame = profile__frame(profile, frame->key.caller))
		vector__push(&hists->chain, frame->key.place);
}

static void reverse_chain(struct hists *hists)
{
	for (u32 *first = hists->chain.items, *end = first + hists->chain.count; end - first > 1; first++) {
		u32 kept = *--end;

		*end = *first;
		*first = kept;
	}
}

static u32 find_parent(struct hists *hists, const struct profile *profile)
{

	for_each_item(place, &hists->chain) {
		const char *name = profile->places.items[*place].name;
		u8 *match = vector__at(&hists->parent_matches, *place);

		if (*match == MATCH_UNKNOWN)
			*match = name && !regexec(hists->settings.parent_pattern, name, 0, NULL, 0) ? MATCH_YES
												    : MATCH_NO;
		if (*match == MATCH_YES)
			return *place;
	}
	return NO_PLACE;
}

bool hists__selects_thread(struct hists *hists, const struct context_key *context)
{
	struct buffer *comm = &hists->environment.scratch;

	comm->count = 0;
	if (hists->settings.filter->comms.count)
		machine__add_thread_name(hists->environment.machine, context->comm, context->tid, comm);
	return filter__selects_thread(hists->settings.filter, context->pid, context->tid, buffer__text(comm));
}

bool hists__selects_tally(struct hists *hists, const struct profile *profile, const struct tally *tally)
{
	return selects_place(hists, &profile->places.items[tally->key.place]) &&
	       hists__selects_thread(hists, &profile->contexts.items[tally->key.context].key);
}

/* Tallies are visited in their order, and each of these steps needs what the one before has fetched. */
static ALWAYS_INLINE void prefetch_for_later(const struct hists *hists, const struct profile *profile,
					     const struct tally *tally)
{
	if (table__index(&profile->tallies, tally) + 2 * LOOKAHEAD >= profile->tallies.count)
		return;

	const struct frame *frame = profile__frame(profile, tally[LOOKAHEAD].key.frame);

	__builtin_prefetch(profile__frame(profile, tally[2 * LOOKAHEAD].key.frame));
	__builtin_prefetch(&hists->by_place[tally[2 * LOOKAHEAD].key.place]);
	__builtin_prefetch(&hists->by_place[frame ? frame->key.place : 0]);
}

void hists__visit_tally(struct hists *hists, const struct profile *profile, const struct tally *tally,
			hists_visitor *visit, void *context)
{
	const struct context_key *about = &profile->contexts.items[tally->key.context].key;
	struct hist_position position = hists->positions[about->event];
	struct hist_table *table = &hists->tables.items[position.table];

	if (hists->settings.hides_unresolved && !profile->places.items[tally->key.place].symbol)
		return;
	prefetch_for_later(hists, profile, tally);
	list_chain(hists, profile, tally);
	u32 parent = hists->needs & NEEDS_PARENT ? find_parent(hists, profile) : NO_PLACE;

	if (!hists__selects_thread(hists, about) || (hists->settings.hides_orphans && parent == NO_PLACE))
		return;
	if (hists->settings.is_caller_first && hists->chain.count)
		reverse_chain(hists);
	u32 entry = find_entry_again(hists, profile, tally, tally->key.place, parent);

	hists->visit++;
	if (entry != NO_ENTRY) {
		table->visits.items[entry] = hists->visit;
		visit(context, position, entry, tally, 0, true);
	}
	for (u32 i = 0; i < hists->chain.count && hists->settings.accumulates_children; i++) {
		entry = find_entry_again(hists, profile, tally, hists->chain.items[i], parent);
		/* Recursion counts once. */
		if (entry == NO_ENTRY || table->visits.items[entry] == hists->visit)
			continue;
		table->visits.items[entry] = hists->visit;
		visit(context, position, entry, tally, i, false);
	}
}

struct absorption {
	struct hists *hists;
	struct sums fresh;
	int mode; /* -1 for none */
};

static void add_fresh(void *context, struct hist_position position, u32 index, const struct tally *tally,
		      u32 first_frame, bool is_self)
{
	const struct absorption *absorption = context;
	struct hist_table *table = &absorption->hists->tables.items[position.table];

	if (is_self)
		sums__add(&table->members.items[position.member].selected, &absorption->fresh);
	for (struct hist_entry *entry; index != NO_ENTRY; index = entry->parent) {
		entry = &table->entries.items[index];
		struct hist_stat *stat = &entry->stats[position.member];

		entry->stack_depth = MAX(entry->stack_depth, (u32)absorption->hists->chain.count - first_frame);
		stat->children_period += absorption->fresh.period;
		if (is_self)
			sums__add(&stat->self, &absorption->fresh);
		if (is_self && absorption->mode >= 0)
			stat->mode_periods[absorption->mode] += absorption->fresh.period;
	}
}

void hists__absorb(struct hists *hists, const struct profile *profile)
{
	static const int modes[8] = { -1, MODE_KERNEL, MODE_USER, -1, MODE_GUEST_KERNEL, MODE_GUEST_USER, -1, -1 };

	table__clear(&hists->memos);
	free(hists->by_place);
	hists->by_place = NEW_ARRAY(struct place_memo, profile->places.count);
	hists->parent_matches.count = 0;
	for_each_item(tally, &profile->tallies) {
		const struct context_key *context = &profile->contexts.items[tally->key.context].key;
		struct hist_position position = hists->positions[context->event];
		struct absorption absorption = { .hists = hists,
						 .fresh = profile__fresh_sums(profile, tally),
						 .mode = modes[context->cpumode] };

		if (hists->settings.hides_unresolved && !profile->places.items[tally->key.place].symbol)
			continue;
		sums__add(&hists->tables.items[position.table].members.items[position.member].all, &absorption.fresh);
		hists__visit_tally(hists, profile, tally, add_fresh, &absorption);
	}
}

void hists__seal(struct hists *hists)
{
	for_each_item(table, &hists->tables)
		interner__seal(&table->identities);
}

/* Takes from the totals what decay will take from `value`, so that the rows still add up. */
static void decay_part(u64 value, u64 *selected, u64 *all)
{
	u64 loss = value - decayed(value);

	*selected -= MIN(loss, *selected);
	*all -= MIN(loss, *all);
}

static bool decay_stats(struct hist_table *table, struct hist_entry *entry, bool is_leaf)
{
	bool is_alive = false;

	for (size_t i = 0; i < table->members.count; i++) {
		struct hist_member *member = &table->members.items[i];
		struct hist_stat *stat = &entry->stats[i];

		if (is_leaf) {
			decay_part(stat->self.samples, &member->selected.samples, &member->all.samples);
			decay_part(stat->self.period, &member->selected.period, &member->all.period);
		}
		stat->self.samples = decayed(stat->self.samples);
		stat->self.period = decayed(stat->self.period);
		stat->children_period = decayed(stat->children_period);
		for (size_t weight = 0; weight < SAMPLE_NR_WEIGHTS; weight++)
			stat->self.weights[weight] = decayed(stat->self.weights[weight]);
		for (size_t mode = 0; mode < NR_MODES; mode++)
			stat->mode_periods[mode] = decayed(stat->mode_periods[mode]);
		is_alive |= stat->children_period != 0;
	}
	return is_alive;
}

static void free_entries(struct hist_table *table)
{
	vector__free(&table->entries);
	vector__free(&table->visits);
	interner__free(&table->identities);
	arena__free(&table->stats);
}

static void decay_table(struct hist_table *table, u32 last_level)
{
	CLEANUP(free_entries) struct hist_table old = *table;
	AUTO_FREE u32 *new_indexes = NEW_ARRAY(u32, old.entries.count);

	*table = (struct hist_table){ .members = old.members };
	for_each_item(member, &table->members) {
		member->all.samples =
			member->selected.samples + decayed(member->all.samples - member->selected.samples);
		member->all.period = member->selected.period + decayed(member->all.period - member->selected.period);
	}
	for_each_item(entry, &old.entries) {
		if (!decay_stats(table, entry, entry->level == last_level))
			continue;
		u32 index = intern_entry(table, entry->values, entry->level,
					 entry->parent == NO_ENTRY ? NO_ENTRY : new_indexes[entry->parent],
					 entry->object, entry->symbol);

		new_indexes[entry - old.entries.items] = index;
		table->entries.items[index].stack_depth = entry->stack_depth;
		memcpy(table->entries.items[index].stats, entry->stats, table->members.count * sizeof(*entry->stats));
	}
}

void hists__decay(struct hists *hists, bool to_zero)
{
	for_each_item(table, &hists->tables) {
		if (!to_zero) {
			decay_table(table, (u32)MAX(hists->settings.keys.count, 1) - 1);
			continue;
		}
		free_entries(table);
		for_each_item(member, &table->members)
			*member = (struct hist_member){ .event = member->event };
	}
}

void hists__free(struct hists *hists)
{
	for_each_item(table, &hists->tables) {
		free_entries(table);
		vector__free(&table->members);
	}
	vector__free(&hists->tables);
	table__free(&hists->memos);
	vector__free(&hists->parent_matches);
	vector__free(&hists->chain);
	sort_environment__free(&hists->environment);
	free(hists->by_place);
	free(hists->positions);
}
