#include "ui/annotate.h"

#include "util/base/near-names.h"
#include "util/base/text.h"

struct error *annotate_options__parse_style(const struct option *option, const char *argument, bool negated)
{
	struct annotate_options *options = option->value;
	u32 index;

	TRY(option__find_choice(option, argument, &index));
	options->settings.is_intel = index;
	return NULL;
}

struct error *annotate_options__parse_percent_type(const struct option *option, const char *argument, bool negated)
{
	struct annotate_options *options = option->value;
	u32 index;

	TRY(option__find_choice(option, argument, &index));
	options->is_global = index % 2;
	options->is_by_hits = index / 2;
	return NULL;
}

struct error *annotate_view__open(struct annotate_view *view, u32 object, const struct symbol *symbol)
{
	struct machine *machine = view->hists->aggregation.machine;

	if (!view->options->settings.hides_source)
		object_store__start_reading_lines(&machine->objects);
	machine->objects.items[object]->is_pinned = true;
	TRY(annotation__build(&view->annotation, machine, object, symbol, &view->options->settings));
	annotate_view__count(view);
	return NULL;
}

void annotate_view__count(struct annotate_view *view)
{
	annotation__count(&view->annotation, &view->hists->aggregation, view->member->event);
}

void annotate_view__free(struct annotate_view *view)
{
	annotation__free(&view->annotation);
}

double annotate_view__percent(const struct annotate_view *view, const struct annotation_line *line)
{
	const struct annotate_options *options = view->options;
	const struct sums *global = hist_view__totals(view->hists, view->member);
	u64 total = options->is_by_hits ? (options->is_global ? global->samples : view->annotation.samples)
					: (options->is_global ? global->period : view->annotation.period);

	return total ? 100.0 * (double)(options->is_by_hits ? line->samples : line->period) / (double)total : 0;
}

void annotate_view__add_title(const struct annotate_view *view, struct buffer *out)
{
	const struct annotation *annotation = &view->annotation;
	AUTO_FREE char *title = memory__format(
		"%s in %s for %s (%" PRIu64 " samples, percent: %s %s)", annotation->symbol->name,
		view->hists->aggregation.machine->objects.items[annotation->object]->is.name, view->member->event->name,
		annotation->samples, view->options->is_global ? "global" : "local",
		view->options->is_by_hits ? "hits" : "period");

	text__add_name(out, title);
}

void annotate_view__add_line(const struct annotate_view *view, const struct annotation_line *line, struct buffer *out)
{
	if (line->is_source) {
		text__add_name(out, view->hists->options->source.shows_full_paths ? line->source.file
										  : basename(line->source.file));
		buffer__format(out, ":%u%s", line->source.number, *line->text ? "  " : "");
	} else {
		buffer__add_text(out, line->is_jumped_to ? "> " : "  ");
		buffer__add_hex(out, line->address, 0, ' ');
		buffer__add_text(out, line->target_line == NO_LINE				? ":   "
				      : &view->annotation.lines.items[line->target_line] > line ? ": v "
												: ": ^ ");
	}
	text__add_name(out, line->text);
}

const struct hist_entry *annotate__find(const struct hist_table *table, const char *name)
{
	const struct hist_entry *found = NULL;

	for_each_item(entry, &table->entries) {
		if (entry->symbol && text__equal(entry->symbol->name, name) &&
		    (!found || entry->stats[0].self.period > found->stats[0].self.period))
			found = entry;
	}
	return found;
}

struct error *annotate__explain_nothing(const struct hist_view *hists)
{
	const struct name_list *wanted = &hists->filter.symbols;
	struct near_names near = { .typed = wanted->count ? wanted->items[0] : NULL };

	for_each_item(place, &hists->aggregation.profile.places) {
		if (near.typed && place->name && !text__equal(place->name, near.typed))
			near_names__offer(&near, place->name);
	}
	return near_names__advise(&near, error__new("no function with samples is left to annotate"),
				  "'prof report' lists them.");
}
