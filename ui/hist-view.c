#include "ui/hist-view.h"

#include "ui/output.h"
#include "util/base/notice.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"
#include "util/sched/off-cpu.h"

#define BRANCH_SORT "comm,dso_from,symbol_from,symbol_to,cycles"
#define OFF_CPU_SORT "comm,state,dso,symbol"
#define DEFAULT_PARENT "^(__(x64|arm64)_)?sys_|^do_page_fault"
#define MAX_COLUMN_WIDTH 4096

static bool has_only_tracepoints(const struct recording *recording)
{
	for_each_item(event, &recording->events) {
		if (!(*event)->tracepoint)
			return false;
	}
	return true;
}

/* A list that starts with '+' adds to the default one. */
static bool replaces_default(const char *list)
{
	return list && list[0] != '+';
}

static struct error *add_sort_keys(struct hist_view *view, const char *default_sort, const struct recording *recording,
				   hpp_field_list *sort)
{
	const struct hist_options *options = view->options;
	bool is_by_branch = options->branches == CHOICE_YES ||
			    (options->branches == CHOICE_UNSET && recording->has_feature[FEATURE_BRANCH_STACK] &&
			     !options->graph.was_given);

	if (!replaces_default(options->sort) && (options->sort || !replaces_default(options->fields)))
		TRY(hpp_layout__add(&view->layout, sort,
				    is_by_branch		      ? BRANCH_SORT
				    : options->is_off_cpu	      ? OFF_CPU_SORT
				    : has_only_tracepoints(recording) ? "trace"
								      : default_sort,
				    &recording->events));
	if (options->sort)
		TRY(error__prefix(hpp_layout__add(&view->layout, sort, options->sort + !replaces_default(options->sort),
						  &recording->events),
				  "--sort"));
	return options->parent && !options->hides_orphans
		       ? hpp_layout__add(&view->layout, sort, "parent", &recording->events)
		       : NULL;
}

/* As in perf, what is sorted by is shown, and what is shown breaks ties. */
static struct error *arrange(struct hist_view *view, const hpp_field_list *sort, const hpp_field_list *fields,
			     const struct event_list *events)
{
	const struct hist_options *options = view->options;
	struct hpp_layout *layout = &view->layout;
	bool has_all_counts = options->format != FORMAT_TEXT && !replaces_default(options->fields);

	if (replaces_default(options->fields))
		vector__append(&layout->shown, fields->items, fields->count);
	else
		TRY(hpp_layout__add(layout, &layout->shown,
				    view->style.has_children ? "overhead_children,overhead" : "overhead", events));
	for_each_item(field, &layout->shown) {
		if (!replaces_default(options->fields) && !hpp_layout__has_field(sort, *field))
			hpp_layout__add_field(&layout->order, *field);
	}
	TRY(hpp_layout__add(layout, &layout->shown, options->shows_modes ? "overhead_sys,overhead_us" : "", events));
	TRY(hpp_layout__add(layout, &layout->shown, options->shows_samples || has_all_counts ? "sample" : "", events));
	TRY(hpp_layout__add(layout, &layout->shown, options->shows_period || has_all_counts ? "period" : "", events));
	for_each_item(field, fields)
		hpp_layout__add_field(&layout->shown, *field);
	for_each_item(field, sort) {
		hpp_layout__add_field(&layout->order, *field);
		hpp_layout__add_field(&layout->shown, *field);
	}
	for_each_item(field, &layout->shown)
		hpp_layout__add_field(&layout->order, *field);
	return NULL;
}

static struct error *set_widths(struct hpp_layout *layout, const char *widths)
{
	size_t position = 0;
	u64 width;

	for_each_word(word, widths ? widths : "", ", ") {
		if (!text__to_u64(word, MAX_COLUMN_WIDTH, &width))
			return error__usage("-w: '%s' is not a width from 0 to %d", word, MAX_COLUMN_WIDTH);
		if (position < layout->shown.count)
			layout->shown.items[position++].width = (u32)width;
	}
	return NULL;
}

static struct error *choose_stacks(struct hist_view *view, const struct recording *recording, unsigned int needs)
{
	const struct hist_options *options = view->options;
	bool has_stacks = event_list__any_has(&recording->events, PERF_SAMPLE_CALLCHAIN) && !(needs & NEEDS_BRANCHES);
	const struct sort_key *first_key = view->layout.keys.count ? view->layout.keys.items[0] : NULL;

	if ((needs & NEEDS_BRANCHES) &&
	    (options->branches == CHOICE_NO || !event_list__any_has(&recording->events, PERF_SAMPLE_BRANCH_STACK)))
		return error__new("-b and the branch keys need branch stacks, from 'prof record -b'");
	if (!has_stacks && ((options->graph.was_given && options->graph.style != GRAPH_NONE) ||
			    (needs & NEEDS_PARENT) || options->hides_orphans)) {
		if (needs & NEEDS_BRANCHES)
			return error__new("%s has no call chains for its branches", recording->name);
		return error__new("%s has no call chains. Record with -g.", recording->name);
	}
	if (options->is_hierarchy && options->children == CHOICE_YES)
		return error__usage("--hierarchy and --children cannot be used together");
	view->style.has_children = has_stacks && options->children != CHOICE_NO && !options->is_hierarchy;
	view->graph = options->graph;
	if (!has_stacks || options->format != FORMAT_TEXT)
		view->graph.style = GRAPH_NONE;
	if (view->graph.order == GRAPH_ORDER_DEFAULT)
		view->graph.order = options->children != CHOICE_NO ? GRAPH_CALLER_FIRST : GRAPH_CALLEE_FIRST;
	view->graph_starts_at_symbol = !options->fields && replaces_default(options->sort) && first_key &&
				       text__equal(first_key->name, "symbol");
	return NULL;
}

static struct error *build_layout(struct hist_view *view, const char *default_sort, const struct recording *recording,
				  unsigned int *needs)
{
	const struct hist_options *options = view->options;
	AUTO_FREE hpp_field_list sort = { 0 };
	AUTO_FREE hpp_field_list fields = { 0 };

	TRY(add_sort_keys(view, default_sort, recording, &sort));
	if (options->fields)
		TRY(error__prefix(hpp_layout__add_output_fields(&view->layout, &fields,
								options->fields + !replaces_default(options->fields),
								&recording->events),
				  "--fields"));
	*needs |= options->branches == CHOICE_YES ? NEEDS_BRANCHES : 0;
	for_each_item(key, &view->layout.keys)
		*needs |= (*key)->needs;
	if ((*needs & NEEDS_CPU) && !event_list__any_has(&recording->events, PERF_SAMPLE_CPU))
		notice__post(NOTICE_WARNING,
			     "%s does not say on which CPU samples were taken. Record with --sample-cpu.",
			     recording->name);
	if ((*needs & NEEDS_STATE) && !options->is_off_cpu)
		return error__usage("the state key needs --off-cpu");
	TRY(choose_stacks(view, recording, *needs));
	TRY(arrange(view, &sort, &fields, &recording->events));
	if (options->is_hierarchy && !view->layout.keys.count)
		return error__usage("--hierarchy needs a sort key");
	return set_widths(&view->layout, options->widths);
}

static void rehearse_parent(void *context, size_t number)
{
	struct hist_view *view = context;

	regcomp(&view->parent_pattern, view->options->parent, REG_EXTENDED | REG_NOSUB);
}

static struct error *compile_parent(struct hist_view *view)
{
	size_t failed_step = 0, step_count = view->options->parent ? 1 : 0;

	/* Each nested repeat doubles the time and the memory that regcomp takes. */
	TRY(subprocess__try_steps(rehearse_parent, view, &failed_step, step_count));
	if (failed_step < step_count)
		return error__usage("--parent: '%s' is too complex", view->options->parent);

	const char *pattern = view->options->parent ? view->options->parent : DEFAULT_PARENT;
	int code = regcomp(&view->parent_pattern, pattern, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	view->has_parent_pattern = !code;
	if (!code)
		return NULL;
	regerror(code, &view->parent_pattern, reason, sizeof(reason));
	return error__usage("--parent: '%s': %s", pattern, reason);
}

static struct error *choose_grouping(const struct hist_options *options, const struct event_list *events,
				     enum grouping *grouping)
{
	size_t largest = 1;

	for_each_item(event, events)
		largest = MAX(largest, (*event)->nr_members);
	*grouping = options->group == CHOICE_NO			   ? GROUP_NONE
		    : options->group == CHOICE_YES && largest == 1 ? GROUP_ALL
								   : GROUP_AS_RECORDED;
	largest = *grouping == GROUP_ALL ? events->count : *grouping == GROUP_NONE ? 1 : largest;
	if (options->group_sort_index >= largest)
		return error__usage(
			"--group-sort-idx: no group has a member %u. Members count from 0, and --group makes a group.",
			options->group_sort_index);
	return NULL;
}

struct error *hist_view__init(struct hist_view *view, const struct hist_options *options,
			      const struct hist_view_defaults *defaults, struct analysis *analysis)
{
	const struct recording *recording = analysis->recording;
	struct machine *machine = analysis->machine;
	struct pool *pool = analysis->pool;
	struct fold_settings fold = defaults->fold;

	view->options = options;
	view->pool = pool;
	view->style.has_color = options->color == CHOICE_UNSET ? output__wants_color() && !options->separator
							       : options->color == CHOICE_YES;
	if (options->is_off_cpu)
		TRY(off_cpu__prepare(analysis->recording));
	TRY(filter__init(&view->filter, &options->filter, recording));
	TRY(build_layout(view, defaults->sort, recording, &fold.needs));
	if ((fold.needs & NEEDS_PARENT) || options->hides_orphans)
		TRY(compile_parent(view));
	struct hists_settings settings = { .keys = view->layout.keys,
					   .filter = &view->filter,
					   .accumulates_children = view->style.has_children,
					   .is_hierarchy = options->is_hierarchy,
					   .is_caller_first = view->graph.order == GRAPH_CALLER_FIRST,
					   .hides_unresolved = options->hides_unresolved,
					   .hides_orphans = options->hides_orphans,
					   .parent_pattern = &view->parent_pattern };

	TRY(choose_grouping(options, &recording->events, &settings.grouping));
	fold.needs |= view->graph.style == GRAPH_NONE ? 0U : NEEDS_STACK;
	if (view->graph.style != GRAPH_NONE && view->graph.key != GRAPH_BY_FUNCTION)
		fold.needs |= view->graph.key == GRAPH_BY_LINE ? NEEDS_LINE : NEEDS_LINE | NEEDS_ADDRESS;
	fold.needs |= source_options__needs(&options->source);
	view->aggregation.keeps_instructions = defaults->keeps_instructions;
	fold.shows_full_paths = options->source.shows_full_paths;
	fold.max_stack = options->max_stack;
	fold.time_quantum = options->time_quantum;
	aggregation__init(&view->aggregation, &settings, fold,
			  (struct sort_environment){ .recording = recording,
						     .machine = machine,
						     .strings = defaults->strings ? defaults->strings : &view->strings,
						     .kernel_name = defaults->kernel_name,
						     .matches_by_name = defaults->matches_by_name,
						     .has_nanoseconds = options->has_nanoseconds },
			  pool);
	return NULL;
}

struct error *hist_view__fill(struct hist_view *view, struct analysis *analysis, u64 *nr_samples)
{
	struct fold *fold = &view->aggregation.fold;

	TRY(view->options->is_off_cpu ? off_cpu__run(fold, analysis) : analysis__run(analysis, &fold->sink));
	*nr_samples = aggregation__collapse(&view->aggregation, true).all;
	return NULL;
}

void hist_view__free(struct hist_view *view)
{
	aggregation__free(&view->aggregation);
	hpp_layout__free(&view->layout);
	filter__free(&view->filter);
	interner__free(&view->strings);
	if (view->has_parent_pattern)
		regfree(&view->parent_pattern);
}

static const char *sole_name(const struct filter *filter, const struct sort_key *key)
{
	const struct name_list *list = text__equal(key->name, "comm")	  ? &filter->comms
				       : text__equal(key->name, "dso")	  ? &filter->dsos
				       : text__equal(key->name, "symbol") ? &filter->symbols
									  : NULL;

	return list && list->count == 1 ? list->items[0] : NULL;
}

const char *hist_view__sole_value(const struct hist_view *view, const struct sort_key *key)
{
	/* A table keeps its keys if it would be left with none. */
	for_each_item(other, &view->layout.keys) {
		if (!sole_name(&view->filter, *other))
			return view->options->is_hierarchy ? NULL : sole_name(&view->filter, key);
	}
	return NULL;
}

bool hist_view__shows_table(const struct hist_view *view, const struct hist_table *table)
{
	for_each_item(member, &table->members) {
		if (member->all.samples || member->all.period)
			return true;
	}
	return view->options->skip_empty == CHOICE_NO;
}

bool hist_view__shows_member(const struct hist_view *view, const struct hist_member *member)
{
	return member->all.samples || member->all.period || view->options->skip_empty != CHOICE_YES;
}
