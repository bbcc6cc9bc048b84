#include "util/data/deferred.h"

#include "util/event/callchain.h"

#define DEFER_CALLCHAIN_BIT 38
#define MARKER_WORDS 2 /* the context marker and the cookie */
/* A task may sleep in the kernel for hours. Past this, its samples come late so that memory stays bounded. */
#define MAX_RECORDS_WITHHELD 1000000

bool deferred__is_used(const struct event_list *events)
{
	for_each_item(event, events) {
		if (event__has_flag(*event, DEFER_CALLCHAIN_BIT))
			return true;
	}
	return false;
}

static void add_joined(const struct event_list *events, const u8 *record, const struct buffer *frames,
		       struct buffer *out)
{
	size_t start = out->count, size = record__size(record);
	size_t nr_added = MIN(frames->count, RECORD_MAX_SIZE - size) / sizeof(u64);
	struct sample sample;

	if (!sample__parse(event_list__of_sample(events, record), record, &sample) || !sample.callchain)
		return;
	size_t chain = (size_t)(sample.callchain - record), rest = chain + sample.nr_callchain * sizeof(u64);

	buffer__add(out, record, chain - sizeof(u64));
	buffer__add_u64(out, sample.nr_callchain - 1 + nr_added);
	buffer__add(out, sample.callchain, (sample.nr_callchain - MARKER_WORDS) * sizeof(u64));
	buffer__add_u64(out, PERF_CONTEXT_USER);
	buffer__add(out, frames->items, nr_added * sizeof(u64));
	buffer__add(out, record + rest, size - rest);
	record__end(out, start);
}

static struct deferred_chain *find_chain(struct deferred *deferred, u64 cookie, s32 tid)
{
	struct deferred_key key = { .cookie = cookie, .tid = tid };
	struct deferred_chain *chain = table__intern(&deferred->chains, &key);

	if (!chain->held.count)
		chain->round = deferred->round;
	return chain;
}

static void pass_sample(struct deferred *deferred, const struct event_list *events, const u8 *record,
			struct buffer *out)
{
	const struct event *event = event_list__of_sample(events, record);
	struct sample sample;

	if (!event || !sample__parse(event, record, &sample) || sample.nr_callchain < MARKER_WORDS ||
	    load_u64(sample.callchain + (sample.nr_callchain - MARKER_WORDS) * sizeof(u64)) !=
		    CALLCHAIN_USER_DEFERRED) {
		buffer__add(out, record, record__size(record));
		return;
	}
	struct deferred_chain *chain =
		find_chain(deferred, load_u64(sample.callchain + (sample.nr_callchain - 1) * sizeof(u64)), sample.tid);

	/* A task that has moved sends its chain through another CPU's ring, which may have been read first. */
	if (chain->has_come) {
		add_joined(events, record, &chain->frames, out);
		return;
	}
	deferred->nr_held += !chain->held.count;
	buffer__add(&chain->held, record, record__size(record));
}

static void take_chain(struct deferred *deferred, const struct event_list *events, const u8 *record, struct buffer *out)
{
	struct cursor body = record__body(record);
	u64 cookie = cursor__u64(&body), count = cursor__u64(&body);
	const u8 *frames = cursor__array(&body, count, sizeof(u64));
	struct sample trailer;

	if (!frames)
		return;
	sample__parse_trailer(event_list__of_record(events, record), record, &trailer);
	struct deferred_chain *chain = find_chain(deferred, cookie, trailer.tid);

	chain->has_come = true;
	chain->frames.count = 0;
	buffer__add(&chain->frames, frames, (size_t)count * sizeof(u64));
	if (!chain->held.count)
		return;
	for (size_t at = 0; at < chain->held.count; at += record__size((const u8 *)chain->held.items + at))
		add_joined(events, (const u8 *)chain->held.items + at, &chain->frames, out);
	buffer__free(&chain->held);
	deferred->nr_held--;
	deferred->nr_blocking -= deferred->is_withholding && chain->round <= deferred->withheld_round;
	chain->round = deferred->round;
}

/* A chain is of no use once a whole round has passed. */
static void forget_old_chains(struct deferred *deferred)
{
	typeof(deferred->chains) old = deferred->chains;

	memset(&deferred->chains, 0, sizeof(deferred->chains));
	for_each_item(chain, &old) {
		if (chain->held.count || chain->round + 1 >= deferred->round)
			*table__intern(&deferred->chains, &chain->key) = *chain;
		else
			buffer__free(&chain->frames);
	}
	table__free(&old);
}

static void end_round(struct deferred *deferred)
{
	if (!deferred->is_withholding && !deferred->skips_round) {
		deferred->is_withholding = true;
		deferred->withheld_round = deferred->round;
		deferred->nr_blocking = deferred->nr_held;
		deferred->nr_records_withheld = 0;
	}
	deferred->skips_round = false;
	deferred->round++;
	forget_old_chains(deferred);
}

void deferred__pass(struct deferred *deferred, const struct event_list *events, const u8 *record, struct buffer *out)
{
	u32 type = record__type(record);

	if (type == PERF_RECORD_SAMPLE)
		pass_sample(deferred, events, record, out);
	else if (type == RECORD_FINISHED_ROUND)
		end_round(deferred);
	else
		buffer__add(out, record, record__size(record));
	if (type == RECORD_CALLCHAIN_DEFERRED)
		take_chain(deferred, events, record, out);
	if (deferred->is_withholding &&
	    (!deferred->nr_blocking || ++deferred->nr_records_withheld > MAX_RECORDS_WITHHELD)) {
		record__end(out, record__begin(out, RECORD_FINISHED_ROUND, 0));
		deferred->is_withholding = false;
		/* A marker in the middle of a round needs a whole round before the next one. */
		deferred->skips_round = type != RECORD_FINISHED_ROUND;
	}
}

void deferred__finish(struct deferred *deferred, struct buffer *out)
{
	for_each_item(chain, &deferred->chains)
		buffer__add(out, chain->held.items, chain->held.count);
	deferred__free(deferred);
}

void deferred__free(struct deferred *deferred)
{
	for_each_item(chain, &deferred->chains) {
		buffer__free(&chain->frames);
		buffer__free(&chain->held);
	}
	table__free(&deferred->chains);
}
