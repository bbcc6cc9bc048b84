#include "util/hist/aggregation.h"

void aggregation__init(struct aggregation *aggregation, const struct hists_settings *settings,
		       struct fold_settings fold, struct sort_environment environment, struct pool *pool)
{
	aggregation->machine = environment.machine;
	aggregation->printer = trace_printer__new(environment.recording->tracepoints, machine__find_kernel_function,
						  aggregation->machine);
	environment.printer = aggregation->printer;
	hists__init(&aggregation->hists, settings, &environment);
	fold.needs |= hists_settings__needs(settings);
	fold.recording = environment.recording;
	fold.filter = settings->filter;
	fold__init(&aggregation->fold, &fold, aggregation->machine, pool);
}

struct fold_counts aggregation__collapse(struct aggregation *aggregation, bool is_last)
{
	if (aggregation->keeps_instructions)
		instructions__gather(&aggregation->instructions, &aggregation->fold);
	profile__merge(&aggregation->profile, &aggregation->fold, aggregation->hists.environment.strings);
	hists__absorb(&aggregation->hists, &aggregation->profile);
	if (is_last)
		hists__seal(&aggregation->hists);
	return fold__take_counts(&aggregation->fold);
}

void aggregation__decay(struct aggregation *aggregation, bool to_zero)
{
	hists__decay(&aggregation->hists, to_zero);
	instructions__decay(&aggregation->instructions, to_zero);
	/* Only call graphs are drawn from the profile. */
	if (to_zero || !(aggregation->fold.settings.needs & NEEDS_STACK))
		profile__free(&aggregation->profile);
	else
		profile__decay(&aggregation->profile);
}

static void evict_objects(struct aggregation *aggregation)
{
	AUTO_FREE object_use_list uses = { 0 };

	for_each_item(table, &aggregation->hists.tables) {
		for_each_item(entry, &table->entries)
			object_use_list__mark(&uses, entry->object, OBJECT_REFERENCED);
	}
	for_each_item(location, &aggregation->profile.places)
		object_use_list__mark(&uses, where__object(location->key.where), OBJECT_REFERENCED);
	for_each_item(instruction, &aggregation->instructions.tallies)
		object_use_list__mark(&uses, instruction->key.object, OBJECT_REFERENCED);
	machine__evict_objects(aggregation->machine, &uses);
}

/* The contexts' index becomes stale, which is harmless: the decay that must come next rebuilds their table. */
static void compact_names(struct aggregation *aggregation)
{
	AUTO_FREE name_reference_list references = { 0 };

	for_each_item(context, &aggregation->profile.contexts)
		vector__push(&references, &context->key.comm);
	for_each_item(instruction, &aggregation->instructions.tallies)
		vector__push(&references, &instruction->key.context.comm);
	machine__compact_names(aggregation->machine, &references);
}

void aggregation__free_unused(struct aggregation *aggregation)
{
	evict_objects(aggregation);
	if (machine__needs_name_compaction(aggregation->machine))
		compact_names(aggregation);
	sort_environment__clear_id_caches(&aggregation->hists.environment);
}

void aggregation__free(struct aggregation *aggregation)
{
	hists__free(&aggregation->hists);
	vector__free(&aggregation->instructions.tallies);
	profile__free(&aggregation->profile);
	fold__free(&aggregation->fold);
	trace_printer__free(aggregation->printer);
}
