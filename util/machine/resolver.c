#include "util/machine/resolver.h"

/* Also narrows the time for which the resolver's answer holds. */
static const struct thread_span *find_span(struct resolver *resolver, s32 tid, u64 time)
{
	const struct thread *thread = table__find(&resolver->machine->threads, &tid);

	if (!thread)
		return NULL;
	const struct thread_span *spans = thread->spans.items;
	/* The first span also stands for the time before it. */
	size_t index = PARTITION_POINT(thread->spans.count - 1, at, spans[at + 1].born <= time);

	if (index)
		resolver->valid_from = MAX(resolver->valid_from, spans[index].born);
	if (index + 1 < thread->spans.count)
		resolver->valid_until = MIN(resolver->valid_until, spans[index + 1].born);
	return &spans[index];
}

void resolver__switch_thread(struct resolver *resolver, s32 pid, s32 tid, u64 time)
{
	resolver->pid = pid;
	resolver->tid = tid;
	resolver->valid_from = 0;
	resolver->valid_until = FOREVER;
	const struct thread_span *span = find_span(resolver, tid, time);

	resolver->name = span ? span->name : NAME_UNKNOWN;
	resolver->named_at = span ? span->named_at : 0;
	if (!span || span->pid != pid || !span->space)
		span = find_span(resolver, pid, time);
	const struct address_space *space = span ? span->space : NULL;

	if (space != resolver->space)
		memset(resolver->last_user, 0, sizeof(resolver->last_user));
	resolver->space = space;
}
