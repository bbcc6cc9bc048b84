#include "ui/stdio/event-list.h"
#include "ui/output.h"
#include "util/base/intern.h"
#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/capture/event-catalog.h"
#include <fnmatch.h>

#define NAME_WIDTH 50

static const struct {
	const char *word, *long_word, *label;
} kinds[NR_CATALOG_KINDS] = {
	[CATALOG_HARDWARE] = { "hw", "hardware", "Hardware event" },
	[CATALOG_SOFTWARE] = { "sw", "software", "Software event" },
	[CATALOG_TOOL] = { "tool", "tool", "Tool event" },
	[CATALOG_CACHE] = { "cache", "hwcache", "Hardware cache event" },
	[CATALOG_PMU] = { "pmu", "pmu", "Kernel PMU event" },
	[CATALOG_VENDOR] = { "vendor", "pfm", "Vendor event" },
	[CATALOG_TRACEPOINT] = { "tracepoint", "tracepoints", "Tracepoint event" },
};

struct listing {
	const struct event_list_options *options;
	unsigned int whole_kinds;
	VECTOR(const char *) patterns;
	VECTOR(struct catalog_entry) entries;
	struct interner strings;
};

static void listing__free(struct listing *listing)
{
	vector__free(&listing->patterns);
	vector__free(&listing->entries);
	interner__free(&listing->strings);
}

static bool matches(const char *pattern, const char *name)
{
	return name && (strpbrk(pattern, "*?[") ? !fnmatch(pattern, name, FNM_CASEFOLD) : !!strcasestr(name, pattern));
}

static const char *keep(struct listing *listing, const char *text)
{
	return text ? interner__string(&listing->strings, text) : NULL;
}

static void collect(void *context, const struct catalog_entry *entry)
{
	struct listing *listing = context;
	bool is_wanted = listing->whole_kinds >> entry->kind & 1;

	for_each_item(pattern, &listing->patterns)
		is_wanted |= matches(*pattern, entry->name) || matches(*pattern, entry->alias);
	if (is_wanted)
		vector__push(&listing->entries,
			     (struct catalog_entry){ entry->kind, keep(listing, entry->name),
						     keep(listing, entry->alias), keep(listing, entry->pmu),
						     keep(listing, entry->description) });
}

static int compare_entries(const void *left, const void *right)
{
	const struct catalog_entry *a = left, *b = right;

	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : strcmp(a->name, b->name);
}

static void add_line(const struct event_list_options *options, const struct catalog_entry *entry, struct buffer *out)
{
	bool has_alias = entry->alias && entry->kind != CATALOG_PMU;
	AUTO_FREE char *names =
		memory__format("%s%s%s", entry->name, has_alias ? " OR " : "", has_alias ? entry->alias : "");

	if (options->is_raw) {
		buffer__format(out, "%s ", entry->name);
		return;
	}
	buffer__format(out, "  %-*s [%s]\n", NAME_WIDTH, names, kinds[entry->kind].label);
	if (entry->description && (entry->kind == CATALOG_PMU ? options->shows_terms : options->describes))
		buffer__format(out, "       [%s]\n", entry->description);
}

static void add_fields(const struct catalog_entry *entry, struct export *export)
{
	export__text(export, "EventName", entry->name);
	export__text(export, "EventAlias", entry->alias);
	export__text(export, "EventType", kinds[entry->kind].label);
	export__text(export, "Unit", entry->pmu);
	export__text(export, "BriefDescription", entry->kind == CATALOG_PMU ? NULL : entry->description);
	export__text(export, "Encoding", entry->kind == CATALOG_PMU ? entry->description : NULL);
}

static struct error *print(const struct listing *listing)
{
	const struct event_list_options *options = listing->options;
	AUTO_EXPORT(export, options->format);
	AUTO_BUFFER(out);

	add_fields(&(struct catalog_entry){ 0 }, &export);
	export__end_header(&export);
	for_each_item(entry, &listing->entries) {
		if (options->format == FORMAT_TEXT) {
			add_line(options, entry, &out);
			continue;
		}
		add_fields(entry, &export);
		TRY(export__end_row(&export));
	}
	if (options->format != FORMAT_TEXT)
		return export__end_table(&export);
	if (options->is_raw)
		buffer__add_char(&out, '\n');
	else if (!options->filters[0])
		buffer__format(
			&out,
			"  %-*s [Raw hardware event descriptor]\n  %-*s [Raw hardware event descriptor]\n  %-*s [Hardware breakpoint]\n",
			NAME_WIDTH, "rNNN", NAME_WIDTH, "PMU/TERM=VALUE,.../MODIFIERS", NAME_WIDTH,
			"mem:ADDRESS[/SIZE][:ACCESS]");
	return output__flush(&out);
}

struct error *event_list__print(const struct event_list_options *options)
{
	CLEANUP(listing__free) struct listing listing = { .options = options,
							  .whole_kinds = options->filters[0] ? 0 : ~0U };

	for (char **filter = options->filters; *filter; filter++) {
		size_t kind = 0;

		while (kind < NR_CATALOG_KINDS && !text__equal(*filter, kinds[kind].word) &&
		       !text__equal(*filter, kinds[kind].long_word))
			kind++;
		if (kind < NR_CATALOG_KINDS)
			listing.whole_kinds |= 1U << kind;
		else
			vector__push(&listing.patterns, *filter);
	}

	struct error *error = event_catalog__visit(
		&(struct catalog_query){ .kinds = listing.patterns.count ? ~0U : listing.whole_kinds,
					 .skips_absent = true,
					 .visit = collect,
					 .context = &listing });

	if (error && !listing.entries.count)
		return error;
	if (error)
		notice__post(NOTICE_INFO, "%s", error->message);
	error__free(error);
	if (listing.entries.count)
		qsort(listing.entries.items, listing.entries.count, sizeof(*listing.entries.items), compare_entries);
	else
		notice__post(NOTICE_INFO, "this machine has no such event");
	return print(&listing);
}
