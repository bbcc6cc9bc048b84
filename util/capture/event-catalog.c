#include "util/capture/event-catalog.h"
#include "util/base/text.h"
#include "util/capture/probes.h"
#include "util/capture/vendor-events.h"
#include "util/event/event-names.h"
#include "util/sys/pmu.h"
#include "util/sys/tracefs.h"

struct walk {
	const struct catalog_query *query;
	const struct pmu *pmu;
};

static bool wants(const struct catalog_query *query, enum catalog_kind kind)
{
	return query->kinds >> kind & 1;
}

static void visit_generic(void *context, const char *name, const char *alias, const struct perf_event_attr *attr)
{
	const struct catalog_query *query = ((struct walk *)context)->query;
	enum catalog_kind kind = !attr				    ? CATALOG_TOOL
				 : attr->type == PERF_TYPE_SOFTWARE ? CATALOG_SOFTWARE
				 : attr->type == PERF_TYPE_HARDWARE ? CATALOG_HARDWARE
								    : CATALOG_CACHE;

	if (wants(query, kind) && !(attr && query->skips_absent && probe__is_absent(attr)))
		query->visit(query->context, &(struct catalog_entry){ .kind = kind, .name = name, .alias = alias });
}

static void visit_alias(void *context, const char *alias)
{
	const struct walk *walk = context;
	AUTO_FREE char *name = memory__format("%s/%s/", walk->pmu->name, alias);
	AUTO_FREE char *terms = pmu__read(walk->pmu, "events", alias, "");

	walk->query->visit(walk->query->context, &(struct catalog_entry){ .kind = CATALOG_PMU,
									  .name = name,
									  .alias = alias,
									  .pmu = walk->pmu->name,
									  .description = terms });
}

static void visit_vendor(void *context, const char *pmu, const char *name, const char *description)
{
	const struct catalog_query *query = ((struct walk *)context)->query;

	query->visit(query->context,
		     &(struct catalog_entry){
			     .kind = CATALOG_VENDOR, .name = name, .pmu = pmu, .description = description });
}

struct error *event_catalog__visit(const struct catalog_query *query)
{
	CLEANUP(pmu_list__free) pmu_list pmus = { 0 };
	struct walk walk = { .query = query };
	AUTO_BUFFER(tracepoints);

	event_names__visit(visit_generic, &walk);
	if (wants(query, CATALOG_PMU))
		pmu_list__read(&pmus);
	for_each_item(pmu, &pmus) {
		walk.pmu = pmu;
		pmu__visit(pmu, "events", visit_alias, &walk);
	}
	if (wants(query, CATALOG_VENDOR))
		vendor_events__visit(visit_vendor, &walk);
	if (wants(query, CATALOG_TRACEPOINT))
		TRY(tracefs__load(&tracepoints, "available_events"));
	for_each_word(name, buffer__text(&tracepoints), "\n")
		query->visit(query->context, &(struct catalog_entry){ .kind = CATALOG_TRACEPOINT, .name = name });
	return NULL;
}

static void add_name(void *names, const struct catalog_entry *entry)
{
	buffer__format(names, "%s %s ", entry->name, entry->alias && entry->kind != CATALOG_PMU ? entry->alias : "");
}

void event_catalog__add_names(struct buffer *names)
{
	error__free(event_catalog__visit(
		&(struct catalog_query){ .kinds = ~0U, .skips_absent = true, .visit = add_name, .context = names }));
}
