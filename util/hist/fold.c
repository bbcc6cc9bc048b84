#include "util/hist/fold.h"

#include "util/data/cpu-topology.h"
#include "util/event/branch.h"
#include "util/event/callchain.h"
#include "util/event/counts.h"
#include "util/hist/foresight.h"
#include "util/machine/resolver.h"

/*
 * The tables outgrow the cache, and a miss would stall each sample. So frames and samples are staged, and then looked
 * up in a loop that fetches ahead. Until then a frame is known by its place in the stage.
 */
#define STAGED (1U << 31)
#define MAX_STAGED 512
#define LOOKAHEAD ((size_t)8)

static ALWAYS_INLINE struct code_address locate(struct resolver *resolver, u8 cpumode, u64 address)
{
	struct location location = resolver__locate(resolver, cpumode, address);

	return (struct code_address){ .address = location.address,
				      .where = location.object << WHERE_OBJECT_SHIFT | cpumode };
}

static ALWAYS_INLINE u32 stage_frame(struct fold_worker *worker, struct code_address frame)
{
	vector__push(&worker->staged_frames, frame);
	return STAGED | (u32)(worker->staged_frames.count - 1);
}

static bool is_same_code(const struct code_address *a, const struct code_address *b)
{
	return a->address == b->address && a->where == b->where;
}

static ALWAYS_INLINE void stage_stack(struct fold_worker *worker, struct resolver *resolver,
				      const struct sample *sample, u32 max_stack, struct raw_key *key)
{
	struct callchain_walk walk = callchain__start(sample, max_stack), after_head = walk;
	size_t depth = 0, shared = 0;

	vector__reserve(&worker->stack, sample->nr_callchain);
	vector__reserve(&worker->last_stack, sample->nr_callchain);
	struct code_address *stack = worker->stack.items, *last = worker->last_stack.items;

	key->heads_stack = callchain__next(&after_head) && after_head.address == sample->ip &&
			   after_head.cpumode == sample->cpumode;
	for (walk = key->heads_stack ? after_head : walk; callchain__next(&walk); depth++) {
		stack[depth] = locate(resolver, walk.cpumode, walk.address);
		stack[depth].where |= walk.is_return ? WHERE_IS_RETURN : 0;
	}
	/* The outer frames are mostly those of the sample before. */
	while (shared < MIN(depth, worker->last_stack.count) && is_same_code(&last[shared], &stack[depth - 1 - shared]))
		shared++;
	for (size_t i = shared; i < depth; i++) {
		struct code_address frame = stack[depth - 1 - i];

		frame.link = i ? last[i - 1].link : NO_FRAME;
		last[i] = frame;
		last[i].link = stage_frame(worker, frame);
	}
	worker->last_stack.count = depth;
	key->code.link = depth ? last[depth - 1].link : NO_FRAME;
}

static ALWAYS_INLINE u32 intern_details(const struct fold_settings *settings, struct fold_worker *worker,
					const struct sample *sample, u64 branch_flags)
{
	unsigned int needs = settings->needs;
	struct details details = {
		.time = needs & NEEDS_TIME ? sample->time - sample->time % settings->time_quantum : 0,
		.cgroup = needs & NEEDS_CGROUP ? sample->cgroup : 0,
		.branch_flags = needs & NEEDS_BRANCH_FLAGS ? branch_flags : 0,
		.data_node = (needs & NEEDS_DATA_NODE) && sample->addr
				     ? cpu_topology__node_of_page(settings->recording, sample->physical_address)
				     : -1,
	};

	worker->scratch.count = 0;
	buffer__add(&worker->scratch, &details, sizeof(details));
	if (needs & NEEDS_RAW)
		buffer__add(&worker->scratch, sample->raw, sample->raw_size);
	return interner__add(&worker->details, worker->scratch.items, worker->scratch.count);
}

static ALWAYS_INLINE bool is_same_context(const struct context_key *a, const struct context_key *b)
{
	return a->comm == b->comm && a->pid == b->pid && a->tid == b->tid && a->cpu == b->cpu &&
	       a->details == b->details && a->event == b->event && a->cpumode == b->cpumode && a->state == b->state;
}

static ALWAYS_INLINE u64 join(u32 first, u32 second)
{
	return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? (u64)second << 32 | first : (u64)first << 32 | second;
}

/* Once a staged frame has been interned, its `link` is its own number. */
static ALWAYS_INLINE u32 number_of(const struct fold_worker *worker, u32 link)
{
	return link & STAGED ? worker->staged_frames.items[link & ~STAGED].link : link;
}

/* Reading two narrow fields as one word stalls until earlier cache misses are over, so the word is written whole. */
static ALWAYS_INLINE void settle(const struct fold_worker *worker, struct code_address *code)
{
	u64 word = join(code->where, number_of(worker, code->link));

	memcpy((u8 *)code + offsetof(struct code_address, where), &word, sizeof(word));
}

static void intern_frames(struct fold_worker *worker)
{
	struct code_address *frames = worker->staged_frames.items;
	size_t count = worker->staged_frames.count;

	table__reserve(&worker->frames, count);
	for (size_t i = 0; i < count; i++) {
		struct code_address *far = &frames[MIN(i + 2 * LOOKAHEAD, count - 1)],
				    *near = &frames[MIN(i + LOOKAHEAD, count - 1)];

		if (!(far->link & STAGED))
			table__prefetch(&worker->frames, far);
		if (!(near->link & STAGED))
			table__prefetch_item(&worker->frames, near);
		settle(worker, &frames[i]);

		const struct raw_frame *item = table__intern(&worker->frames, &frames[i]);

		frames[i].link = table__index(&worker->frames, item) + 1;
	}
	for_each_item(frame, &worker->last_stack)
		frame->link = number_of(worker, frame->link);
}

static void intern_staged(struct fold_worker *worker)
{
	struct staged_tally *staged = worker->staged_tallies.items;
	size_t count = worker->staged_tallies.count;

	intern_frames(worker);
	table__reserve(&worker->tallies, count);
	for (size_t i = 0; i < count + 2 * LOOKAHEAD; i++) {
		if (i < count) {
			settle(worker, &staged[i].key.code);
			table__prefetch(&worker->tallies, &staged[i].key);
		}
		if (i - LOOKAHEAD < count)
			table__prefetch_item(&worker->tallies, &staged[i - LOOKAHEAD].key);
		if (i < 2 * LOOKAHEAD)
			continue;

		struct raw_tally *tally = table__intern(&worker->tallies, &staged[i - 2 * LOOKAHEAD].key);

		tally->samples++;
		tally->period += staged[i - 2 * LOOKAHEAD].period;
		if (UNLIKELY(worker->staged_weights.count))
			weight_list__add(&worker->weights, table__index(&worker->tallies, tally),
					 weight_list__get(&worker->staged_weights, i - 2 * LOOKAHEAD));
	}
	worker->staged_frames.count = worker->staged_tallies.count = worker->staged_weights.count = 0;
}

static ALWAYS_INLINE void count(struct fold_worker *worker, struct raw_key *key, const struct context_key *context,
				const struct sample *sample, u64 period)
{
	if (!worker->contexts.count || !is_same_context(&worker->contexts.items[worker->last_context].key, context)) {
		struct context_key copy = *context;

		worker->last_context = context_table__intern(&worker->contexts, &copy);
	}
	key->context = worker->last_context;

	weight_list__add(&worker->staged_weights, worker->staged_tallies.count, sample->weights);
	vector__push(&worker->staged_tallies, (struct staged_tally){ .key = *key, .period = period });
}

static struct code_address locate_branch_end(struct resolver *resolver, u64 address)
{
	return locate(resolver, resolver__guess_cpumode(resolver, address), address);
}

static ALWAYS_INLINE void count_branches(const struct fold_settings *settings, struct fold_worker *worker,
					 struct resolver *resolver, const struct sample *sample,
					 struct context_key context)
{
	for (u32 i = 0; i < sample->nr_branches; i++) {
		struct branch branch = sample__branch(sample, i);
		struct code_address target = locate_branch_end(resolver, branch.to);

		struct raw_key key = { .code = locate_branch_end(resolver, branch.from) };

		if (settings->needs & NEEDS_BRANCH_TARGET)
			key.code.link = stage_frame(worker, target);
		if (settings->needs & NEEDS_DETAILS)
			context.details = intern_details(settings, worker, sample, branch.flags);
		count(worker, &key, &context, sample, 1);
	}
}

static ALWAYS_INLINE bool is_hidden(const struct fold_settings *settings, struct fold_worker *worker,
				    struct machine *machine, const struct event *event, const struct sample *sample)
{
	struct fold_counts *counts = &worker->counts;
	bool in_kernel = sample->cpumode == PERF_RECORD_MISC_KERNEL;
	/* A tracepoint that fires in the idle loop is still something that happened. */
	bool is_idle = settings->hides_idle && sample->tid == 0 && in_kernel &&
		       event->attr.type != PERF_TYPE_TRACEPOINT &&
		       idle_loop__contains_address(&worker->idle_cache, machine, sample->ip);

	counts->all++;
	counts->of_first_event += event->logical->index == 0;
	counts->idle += is_idle;
	counts->kernel += in_kernel && !is_idle;
	return is_idle || (in_kernel ? settings->hides_kernel : settings->hides_user) ||
	       !filter__selects_moment(settings->filter, sample);
}

static ALWAYS_INLINE struct context_key context_of(unsigned int needs, const struct resolver *resolver,
						   const struct event *event, const struct sample *sample)
{
	bool is_named_by_tid = (needs & NEEDS_COMM) && resolver->name == NAME_UNKNOWN;

	return (struct context_key){
		.comm = needs & NEEDS_COMM ? resolver->name : 0,
		.pid = needs & NEEDS_PID ? sample->pid : 0,
		.tid = (needs & NEEDS_TID) || is_named_by_tid ? sample->tid : 0,
		.cpu = needs & NEEDS_CPU ? sample->cpu : 0,
		.event = (u16)event->logical->index,
		.cpumode = sample->cpumode,
	};
}

static ALWAYS_INLINE struct raw_key key_of(const struct fold_settings *settings, struct fold_worker *worker,
					   struct resolver *resolver, const struct sample *sample,
					   struct context_key *context)
{
	struct raw_key key = { 0 };

	if (settings->needs & (NEEDS_OBJECT | NEEDS_SYMBOL))
		key.code = locate(resolver, sample->cpumode, sample->ip);
	if (!(settings->needs & NEEDS_SYMBOL))
		key.code.address = 0;
	if (settings->needs & NEEDS_STACK)
		stage_stack(worker, resolver, sample, settings->max_stack, &key);
	if (UNLIKELY(settings->needs & NEEDS_DETAILS))
		context->details = intern_details(settings, worker, sample, 0);
	return key;
}

static struct error *process(struct sink *sink, struct slice *slice)
{
	struct fold *fold = CONTAINER_OF(sink, struct fold, sink);
	struct fold_worker *worker = &fold->workers[slice->worker];
	struct resolver resolver = resolver__start(sink->machine);
	const struct fold_settings settings = fold->settings;

	for (const struct keyed *item = slice->records; item < slice->records + slice->count; item++) {
		const struct event *event;
		struct sample sample;

		if (worker->staged_tallies.count + worker->staged_frames.count >= MAX_STAGED)
			intern_staged(worker);
		slice__prefetch(slice, item);
		TRY(slice__decode(slice, item->pointer, &event, &sample));
		if (!event || is_hidden(&settings, worker, sink->machine, event, &sample))
			continue;
		resolver__enter(&resolver, sample.pid, sample.tid, item->key);

		struct context_key context = context_of(settings.needs, &resolver, event, &sample);

		if (UNLIKELY(settings.needs & NEEDS_BRANCHES)) {
			count_branches(&settings, worker, &resolver, &sample, context);
			continue;
		}
		if (settings.needs & NEEDS_STACK)
			slice__unwind(slice, &resolver, event, &sample);

		struct raw_key key = key_of(&settings, worker, &resolver, &sample, &context);

		for (struct count_walk walk = counts__start(slice->events, event, &sample); counts__next(&walk);) {
			context.event = (u16)walk.event->logical->index;
			count(worker, &key, &context, &sample, walk.period);
		}
	}
	intern_staged(worker);
	foresight__want_objects(fold, worker);
	return NULL;
}

u64 fold__reserve(struct fold *fold, u32 worker_index, struct resolver *resolver, const struct event *event,
		  const struct sample *sample)
{
	struct fold_worker *worker = &fold->workers[worker_index];
	struct context_key context =
		context_of(fold->settings.needs, resolver, event->replaced ? event->replaced : event, sample);
	struct raw_key key = key_of(&fold->settings, worker, resolver, sample, &context);

	intern_frames(worker);
	settle(worker, &key.code);
	worker->staged_frames.count = 0;
	key.context = context_table__intern(&worker->contexts, &context);

	const struct raw_tally *tally = table__intern(&worker->tallies, &key);

	foresight__want_objects(fold, worker);
	return (u64)worker_index << 32 | (table__index(&worker->tallies, tally) + 1);
}

void fold__credit(struct fold *fold, u64 ticket, char state, u64 nr_samples, u64 period)
{
	struct fold_worker *worker = &fold->workers[ticket >> 32];
	struct raw_key key = worker->tallies.items[(u32)ticket - 1].key;
	struct context_key context = worker->contexts.items[key.context].key;

	context.state = (char)(fold->settings.needs & NEEDS_STATE ? state : 0);
	/* The machine may have been given the thread's name since fold__reserve. */
	if ((fold->settings.needs & NEEDS_COMM) && context.comm == NAME_UNKNOWN)
		context.comm = machine__last_name(fold->sink.machine, context.tid);
	key.context = context_table__intern(&worker->contexts, &context);

	struct raw_tally *tally = table__intern(&worker->tallies, &key);

	tally->samples += nr_samples;
	tally->period += period;
	worker->counts.all += nr_samples;
}

void fold__init(struct fold *fold, const struct fold_settings *settings, struct machine *machine, struct pool *pool)
{
	*fold = (struct fold){ .sink = { .machine = machine, .process = process },
			       .settings = *settings,
			       .workers = NEW_ARRAY(struct fold_worker, pool__size(pool)),
			       .pool = pool };
	if (settings->needs & (NEEDS_STACK | NEEDS_LINE))
		fold->settings.needs |= NEEDS_SYMBOL;
	if (!(settings->needs & NEEDS_STACK))
		fold->settings.needs &= ~(unsigned int)NEEDS_INLINES;
	if (settings->needs & (NEEDS_LINE | NEEDS_SOURCE_LATER))
		object_store__start_reading_lines(&machine->objects);
}

void fold_worker__clear(struct fold_worker *worker)
{
	table__free(&worker->tallies);
	table__free(&worker->frames);
	table__free(&worker->contexts);
	vector__free(&worker->weights);
	interner__free(&worker->details);
	vector__free(&worker->stack);
	vector__free(&worker->last_stack);
	vector__free(&worker->staged_frames);
	vector__free(&worker->staged_tallies);
	vector__free(&worker->staged_weights);
	buffer__free(&worker->scratch);
	worker->foresight = (struct foresight){ 0 };
}

struct fold_counts fold__take_counts(struct fold *fold)
{
	struct fold_counts counts = { 0 };

	for (struct fold_worker *worker = fold->workers; worker < fold->workers + pool__size(fold->pool); worker++) {
		counts.all += worker->counts.all;
		counts.of_first_event += worker->counts.of_first_event;
		counts.kernel += worker->counts.kernel;
		counts.idle += worker->counts.idle;
		worker->counts = (struct fold_counts){ 0 };
	}
	return counts;
}

void fold__free(struct fold *fold)
{
	for (u32 i = 0; fold->workers && i < pool__size(fold->pool); i++)
		fold_worker__clear(&fold->workers[i]);
	free(TAKE(fold->workers));
}
