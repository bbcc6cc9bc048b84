#include "util/pipeline/hits.h"

#include "util/event/branch.h"

struct collector {
	struct sink sink;
	struct worker_hits {
		_Alignas(CACHE_LINE) hit_table hits;
	} * workers;
};

static ALWAYS_INLINE void add(hit_table *hits, struct resolver *resolver, u8 cpumode, u64 address, bool is_return)
{
	struct location location = resolver__locate(resolver, cpumode, address);
	struct hit_key key = { .address = location.address, .object = location.object, .is_return = is_return };

	if (location.object != OBJECT_UNKNOWN)
		table__intern(hits, &key);
}

static struct error *process(struct sink *sink, struct slice *slice)
{
	hit_table *hits = &CONTAINER_OF(sink, struct collector, sink)->workers[slice->worker].hits;
	struct resolver resolver = resolver__start(sink->machine);

	for (const struct keyed *item = slice->records; item < slice->records + slice->count; item++) {
		const struct event *event;
		struct sample sample;

		slice__prefetch(slice, item);
		TRY(slice__decode(slice, item->pointer, &event, &sample));
		if (!event)
			continue;
		resolver__enter(&resolver, sample.pid, sample.tid, item->key);
		slice__unwind(slice, &resolver, event, &sample);
		add(hits, &resolver, sample.cpumode, sample.ip, false);
		for (struct callchain_walk walk = callchain__start(&sample, UINT32_MAX); callchain__next(&walk);)
			add(hits, &resolver, walk.cpumode, walk.address, walk.is_return);
		for (u32 i = 0; i < 2 * sample.nr_branches; i++) {
			u64 address = i % 2 ? sample__branch(&sample, i / 2).to : sample__branch(&sample, i / 2).from;

			add(hits, &resolver, resolver__guess_cpumode(&resolver, address), address, false);
		}
	}
	return NULL;
}

struct error *hits__collect(struct analysis *analysis, hit_table *hits)
{
	struct collector collector = { .sink = { .machine = analysis->machine, .process = process },
				       .workers = NEW_ARRAY(struct worker_hits, pool__size(analysis->pool)) };
	struct error *error = analysis__run(analysis, &collector.sink);

	for (u32 i = 0; i < pool__size(analysis->pool); i++) {
		for_each_item(hit, &collector.workers[i].hits)
			table__intern(hits, &hit->key);
		table__free(&collector.workers[i].hits);
	}
	free(collector.workers);
	return error;
}
