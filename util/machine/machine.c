#include "util/machine/machine.h"

#include "util/base/clock.h"
#include "util/machine/mapped-object.h"

/* A task runs on for a while after its EXIT record, and can be sampled. */
#define EXIT_GRACE (5 * NSEC_PER_SEC)
#define MIN_NAMES_TO_COMPACT 1024
#define MAX_MAPPINGS ((size_t)1 << 24)
#define MAX_MAPPINGS_A_SPACE ((size_t)1 << 17)

static struct thread_span *latest_span(const struct machine *machine, s32 tid)
{
	struct thread *thread = table__find(&machine->threads, &tid);

	return thread ? vector__last(&thread->spans) : NULL;
}

/* Takes over the span's share of its address space. */
static void begin_span(struct machine *machine, s32 tid, struct thread_span span)
{
	struct thread *thread = table__intern(&machine->threads, &tid);
	size_t nr_over = 0;

	thread->exited = FOREVER;
	vector__push(&thread->spans, span);
	while (nr_over + 1 < thread->spans.count && thread->spans.items[nr_over + 1].born <= machine->horizon)
		address_space__release(thread->spans.items[nr_over++].space);
	if (nr_over)
		vector__drop_front(&thread->spans, nr_over);
}

/* The thread as it is now. One that the recording has not introduced is made up, with its process. */
static struct thread_span *current_span(struct machine *machine, s32 pid, s32 tid, u64 time)
{
	struct thread_span *span = latest_span(machine, tid);

	if (span && span->pid == pid && span->space)
		return span;
	struct address_space *space = pid == tid ? address_space__new(NULL, &machine->nr_mappings)
						 : address_space__share(current_span(machine, pid, pid, time)->space);

	begin_span(machine, tid,
		   (struct thread_span){ .born = time, .name = NAME_UNKNOWN, .pid = pid, .space = space });
	return latest_span(machine, tid);
}

/*
 * The idle task never forks, exits or maps anything, and only a tool names it, at time 0. So any other such record with
 * tid 0 is of one of the tasks outside the recorder's pid namespace, which cannot be told apart.
 */
static bool is_external_task(s32 tid, u64 time)
{
	return tid == 0 && time != 0;
}

static void apply_comm(struct machine *machine, const struct comm_record *comm, u64 time)
{
	if (is_external_task(comm->tid, time))
		return;

	struct thread_span *span = current_span(machine, comm->pid, comm->tid, time);
	u32 name = interner__add_string(&machine->names, comm->name);

	if (span->name == NAME_UNKNOWN) {
		span->name = name;
		span->named_at = time;
		return;
	}
	/* Also when the name stays: a thread that calls exec takes over the tid of a leader that has exited. */
	begin_span(machine, comm->tid,
		   (struct thread_span){
			   .born = time, .name = name, .pid = comm->pid, .space = address_space__share(span->space) });
}

/* For a task that was already running, a tool makes up the fork, and lists the mappings afterwards. */
static void apply_fork(struct machine *machine, const struct task_record *fork, bool is_made_up, u64 time)
{
	if (is_external_task(fork->tid, time))
		return;

	const struct thread_span *parent = current_span(machine, fork->parent_pid, fork->parent_tid, time);
	struct thread_span span = { .born = time, .name = parent->name, .pid = fork->pid };

	if (fork->pid == fork->parent_pid)
		span.space = address_space__share(parent->space);
	else if (fork->pid != fork->tid)
		span.space = address_space__share(current_span(machine, fork->pid, fork->pid, time)->space);
	else
		span.space = address_space__new(is_made_up ? NULL : parent->space, &machine->nr_mappings);
	begin_span(machine, fork->tid, span);
}

static void apply_exit(struct machine *machine, s32 tid, u64 time)
{
	struct thread *thread = table__find(&machine->threads, &tid);

	if (!thread || is_external_task(tid, time))
		return;
	thread->exited = time;
	vector__push(&machine->exits, (struct thread_exit){ .tid = tid, .time = time });
}

static void add_mapping(struct machine *machine, struct address_space *space, const struct mapping *mapping)
{
	address_space__map(space, mapping, machine->horizon);
	machine->most_in_one_space = MAX(machine->most_in_one_space, space->nr_live);
}

/*
 * From Linux 6.4, /proc/modules gives the address of a module's text but the size of all its regions, and perf records
 * that range. So, in a list that was taken at one time, each module or BPF program ends where the next begins. An older
 * module in the range has been unloaded, which has no record. The removal of a BPF program has one.
 */
static void resolve_module_overlap(struct machine *machine, struct mapping *module)
{
	struct address_space *space = machine->kernel_space;
	const struct mapping *below = address_space__find(space, module->start, module->born);
	const struct mapping *above = address_space__find_next(space, module->start);
	struct object *const *objects = machine->objects.items;

	if (above && (above->born == module->born || objects[above->object]->is.kind == OBJECT_ONE_SYMBOL) &&
	    objects[above->object]->is.kind != OBJECT_KERNEL)
		module->end = MIN(module->end, above->start);
	if (below && below->born == module->born && objects[below->object]->is.kind != OBJECT_KERNEL)
		address_space__unmap(space, module->start, below->end, module->born, machine->horizon);
}

static void apply_mmap(struct machine *machine, const struct mmap_record *mmap, u8 cpumode, u64 time)
{
	struct mapping mapping = { .born = time, .died = FOREVER };

	if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (cpumode != PERF_RECORD_MISC_KERNEL && is_external_task(mmap->pid, time))
		return;
	if (cpumode != PERF_RECORD_MISC_KERNEL) {
		mapped_object__in_process(machine, mmap, &mapping);
		add_mapping(machine, current_span(machine, mmap->pid, mmap->tid, time)->space, &mapping);
	} else if (mapped_object__in_kernel(machine, mmap, &mapping)) {
		if (machine->objects.items[mapping.object]->is.kind == OBJECT_MODULE)
			resolve_module_overlap(machine, &mapping);
		add_mapping(machine, machine->kernel_space, &mapping);
	}
}

static void apply_ksymbol(struct machine *machine, const struct ksymbol_record *ksymbol, u64 time)
{
	struct object_identity identity = { .kind = OBJECT_ONE_SYMBOL, .path = ksymbol->name, .name = ksymbol->name };
	struct mapping mapping = { .start = ksymbol->start,
				   .end = ksymbol->start + ksymbol->size,
				   .bias = -ksymbol->start,
				   .born = time,
				   .died = FOREVER };

	if (mapping.end <= mapping.start)
		return;
	if (ksymbol->is_removal) {
		address_space__unmap(machine->kernel_space, mapping.start, mapping.end, time, machine->horizon);
		return;
	}
	mapping.object = object_store__intern(&machine->objects, &identity)->id;
	add_mapping(machine, machine->kernel_space, &mapping);
}

static bool parse_and_apply(struct machine *machine, const u8 *record, u64 time)
{
	struct comm_record comm;
	struct task_record task;
	struct mmap_record mmap;
	struct ksymbol_record ksymbol;
	struct cgroup_record cgroup;
	u32 type = record__type(record);

	if (type == PERF_RECORD_COMM && record__parse_comm(record, &comm))
		apply_comm(machine, &comm, time);
	else if (type == PERF_RECORD_FORK && record__parse_task(record, &task))
		apply_fork(machine, &task, record__misc(record) & PERF_RECORD_MISC_FORK_EXEC, time);
	else if (type == PERF_RECORD_EXIT && record__parse_task(record, &task))
		apply_exit(machine, task.tid, time);
	else if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) && record__parse_mmap(record, &mmap))
		apply_mmap(machine, &mmap, record__cpumode(record), time);
	else if (type == PERF_RECORD_KSYMBOL && record__parse_ksymbol(record, &ksymbol))
		apply_ksymbol(machine, &ksymbol, time);
	else if (type == PERF_RECORD_CGROUP && record__parse_cgroup(record, &cgroup))
		table__intern(&machine->cgroups, &cgroup.id)->path = interner__string(&machine->paths, cgroup.path);
	else
		return false;
	return true;
}

struct error *machine__apply(struct machine *machine, const u8 *record, u64 time)
{
	if (machine->nr_mappings > MAX_MAPPINGS || machine->most_in_one_space > MAX_MAPPINGS_A_SPACE)
		return error__new("it is over the limit of %zu mappings in one process, or %zu in all at once",
				  MAX_MAPPINGS_A_SPACE, MAX_MAPPINGS);
	if (parse_and_apply(machine, record, time))
		return NULL;
	return error__new("a %s record is damaged: its fields do not fit its %u bytes",
			  record__type_name(record__type(record)), record__size(record));
}

static void release_spaces(struct thread *thread)
{
	for_each_item(span, &thread->spans)
		address_space__release(TAKE(span->space));
}

void machine__forget_before(struct machine *machine, u64 time)
{
	size_t nr_gone = 0;

	machine->horizon = time;
	for_each_item(exit, &machine->exits) {
		if (time < EXIT_GRACE || exit->time > time - EXIT_GRACE)
			break;
		struct thread *thread = table__find(&machine->threads, &exit->tid);

		if (thread && thread->exited == exit->time)
			release_spaces(thread);
		nr_gone++;
	}
	if (nr_gone)
		vector__drop_front(&machine->exits, nr_gone);
	machine->nr_gone += nr_gone;
}

void machine__forget_exited(struct machine *machine)
{
	typeof(machine->threads) kept = { 0 };

	if (machine->nr_gone <= machine->threads.count / 4)
		return;
	for_each_item(thread, &machine->threads) {
		if (vector__last(&thread->spans)->space)
			*table__intern(&kept, &thread->key) = *thread;
		else
			vector__free(&thread->spans);
	}
	table__free(&machine->threads);
	machine->threads = kept;
	machine->nr_gone = 0;
}

void machine__evict_objects(struct machine *machine, object_use_list *uses)
{
	AUTO_FREE object_use_list own_uses = { 0 };
	u32 epoch = ++machine->nr_evictions;

	if (!uses)
		uses = &own_uses;
	address_space__mark_objects(machine->kernel_space, machine->horizon, epoch, uses);
	for_each_item(thread, &machine->threads) {
		for_each_item(span, &thread->spans)
			address_space__mark_objects(span->space, machine->horizon, epoch, uses);
	}
	object_store__evict(&machine->objects, uses);
}

bool machine__needs_name_compaction(const struct machine *machine)
{
	return machine->names.table.count >= MAX(2 * machine->nr_names_after_compaction, MIN_NAMES_TO_COMPACT);
}

static u32 copy_name(struct machine *machine, const struct interner *old_names, u32 id)
{
	const struct interned *name = &old_names->table.items[id];

	return interner__add(&machine->names, name->bytes, name->size);
}

void machine__compact_names(struct machine *machine, const name_reference_list *references)
{
	CLEANUP(interner__free) struct interner old_names = machine->names;

	machine->names = (struct interner){ 0 };
	copy_name(machine, &old_names, NAME_UNKNOWN);
	for_each_item(thread, &machine->threads) {
		for_each_item(span, &thread->spans)
			span->name = copy_name(machine, &old_names, span->name);
	}
	for (size_t i = 0; references && i < references->count; i++)
		*references->items[i] = copy_name(machine, &old_names, *references->items[i]);
	machine->nr_names_after_compaction = machine->names.table.count;
}

u32 machine__last_name(const struct machine *machine, s32 tid)
{
	const struct thread_span *span = latest_span(machine, tid);

	return span ? span->name : NAME_UNKNOWN;
}

void machine__add_thread_name(const struct machine *machine, u32 name, s32 tid, struct buffer *out)
{
	const struct interned *text = &machine->names.table.items[name];

	if (name == NAME_UNKNOWN)
		buffer__format(out, ":%d", tid);
	else
		buffer__add(out, text->bytes, text->size);
}

const char *machine__cgroup(const struct machine *machine, u64 id)
{
	const struct cgroup *cgroup = table__find(&machine->cgroups, &id);

	return cgroup ? cgroup->path : NULL;
}

const char *machine__find_kernel_function(void *context, u64 address, u64 *start)
{
	struct machine *machine = context;
	const struct mapping *mapping = address_space__find(machine->kernel_space, address, FOREVER - 1);
	const struct symbol *symbol =
		mapping ? object_store__find_symbol(&machine->objects, mapping->object, address + mapping->bias, false)
			: NULL;

	if (!symbol)
		return NULL;
	*start = symbol->start - mapping->bias;
	return symbol->name;
}

struct machine *machine__new(const struct recording *recording, struct object_sources sources)
{
	struct machine *machine = NEW(struct machine);

	machine->recording = recording;
	machine->kernel_space = address_space__new(NULL, &machine->nr_mappings);
	sources.kernel_release = recording__string(recording, FEATURE_OSRELEASE);
	sources.stored_names = cursor__over(recording->names.items, recording->names.count);
	sources.stored_names.swapped = recording->swapped;
	object_store__init(&machine->objects, &sources);
	/* NAME_UNKNOWN comes first, and no string can equal it. */
	interner__add(&machine->names, "", 1);
	apply_comm(machine, &(struct comm_record){ .name = "swapper" }, 0);
	return machine;
}

void machine__free(struct machine *machine)
{
	if (!machine)
		return;
	for_each_item(thread, &machine->threads) {
		release_spaces(thread);
		vector__free(&thread->spans);
	}
	table__free(&machine->threads);
	table__free(&machine->build_ids);
	table__free(&machine->cgroups);
	vector__free(&machine->exits);
	address_space__release(machine->kernel_space);
	object_store__free(&machine->objects);
	interner__free(&machine->names);
	interner__free(&machine->paths);
	free(machine);
}
