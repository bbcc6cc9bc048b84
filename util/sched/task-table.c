#include "util/sched/task-table.h"

/* Sets the ids of `task`, and applies what side-band records have said about `local_tid`. */
static void set_local_ids(struct task_table *table, struct task *task, s32 local_pid, s32 local_tid)
{
	task->has_local_ids = true;
	if (local_tid == 0) {
		task->tid = task__make_external_tid(task->global_tid);
		task->pid = UNKNOWN_PID;
		return;
	}

	struct local_tid_entry *entry = table__intern(&table->by_local_tid, &local_tid);

	task->tid = local_tid;
	if (local_pid > 0)
		task->pid = local_pid;
	if (entry->task == task)
		return;
	if (local_pid <= 0 && entry->pid)
		task->pid = entry->pid;
	if (entry->parent_tid)
		task->parent_tid = entry->parent_tid;
	if (entry->name && !*task->name)
		task->name = entry->name;
	*entry = (struct local_tid_entry){ .key = local_tid, .task = task };
}

struct task *task_table__add(struct task_table *table, s32 global_tid)
{
	struct task *task = arena__allocate(&table->arena, sizeof(*task));
	struct global_tid_entry *entry = table__intern(&table->by_global_tid, &global_tid);

	*task = (struct task){ .tid = task__make_external_tid(global_tid),
			       .global_tid = global_tid,
			       .index = (u32)table->count,
			       .name = "",
			       .cpu = -1,
			       .left_cpu = -1,
			       .pid = UNKNOWN_PID,
			       .parent_tid = UNKNOWN_PID };
	vector__push(table, task);
	if (table->pid_namespace != PID_NAMESPACE_CHILD)
		set_local_ids(table, task, UNKNOWN_PID, global_tid);
	else if (entry->has_local_ids)
		set_local_ids(table, task, entry->local_pid, entry->local_tid);
	*entry = (struct global_tid_entry){ .key = global_tid, .task = task };
	return task;
}

struct task *task_table__find_forked(struct task_table *table, s32 global_tid)
{
	const struct global_tid_entry *entry = table__find(&table->by_global_tid, &global_tid);

	if (entry && entry->task && entry->task->is_newborn)
		return entry->task;

	struct task *task = task_table__add(table, global_tid);

	task->is_newborn = true;
	return task;
}

struct task *task_table__find_local(const struct task_table *table, s32 local_tid)
{
	const struct local_tid_entry *entry = table__find(&table->by_local_tid, &local_tid);

	return entry ? entry->task : NULL;
}

void task_table__copy_names(struct task_table *table)
{
	for_each_item(item, &table->renamed) {
		size_t size;
		const char *name = task__name_now(*item, &size);

		(*item)->name = interner__get(&table->names, interner__add(&table->names, name, size));
		(*item)->raw_name = NULL;
	}
	table->renamed.count = 0;
}

static bool parse_sample(const struct event_list *events, const struct sched_event *event, struct sample *sample)
{
	return sample__parse(event_list__of_sample(events, event->record), event->record, sample);
}

/* Until the first sample that is not in the idle task, the tasks' global tids were taken for local ones. */
static void enter_child_namespace(struct task_table *table)
{
	table->pid_namespace = PID_NAMESPACE_CHILD;
	for_each_item(entry, &table->by_local_tid)
		entry->task = NULL;
	for_each_item(item, table) {
		struct task *task = *item;

		task->tid = task__make_external_tid(task->global_tid);
		task->pid = task->parent_tid = UNKNOWN_PID;
		task->has_local_ids = false;
	}
}

static void detect_namespace(struct task_table *table, const struct buffer *outputs, size_t nr_outputs)
{
	for (size_t i = 0; i < nr_outputs; i++) {
		const struct sched_event *decoded = (const void *)outputs[i].items;

		for (size_t at = 0; at < outputs[i].count / sizeof(*decoded); at++) {
			if (decoded[at].other_tid == IDLE_TID)
				continue;
			if (decoded[at].has_other_sample_tid) {
				enter_child_namespace(table);
				return;
			}
			table->pid_namespace = PID_NAMESPACE_INITIAL;
		}
	}
}

/* The sample of `event` was taken in the task whose global tid is event->other_tid. */
static void read_ids_of_current(struct task_table *table, const struct event_list *events,
				const struct sched_event *event)
{
	struct global_tid_entry *entry = table__intern(&table->by_global_tid, &event->other_tid);
	bool has_task = entry->task && entry->task->state != TASK_DEAD;
	struct sample sample;

	if (has_task ? entry->task->has_local_ids : entry->has_local_ids)
		return;
	if (!parse_sample(events, event, &sample) || sample.tid < 0)
		return;
	if (has_task) {
		set_local_ids(table, entry->task, sample.pid, sample.tid);
		return;
	}
	entry->has_local_ids = true;
	entry->local_pid = sample.pid;
	entry->local_tid = sample.tid;
}

void task_table__read_local_ids(struct task_table *table, const struct event_list *events, const struct buffer *outputs,
				size_t nr_outputs)
{
	if (table->pid_namespace == PID_NAMESPACE_UNKNOWN)
		detect_namespace(table, outputs, nr_outputs);
	if (table->pid_namespace != PID_NAMESPACE_CHILD)
		return;
	for (size_t i = 0; i < nr_outputs; i++) {
		const struct sched_event *decoded = (const void *)outputs[i].items;

		for (size_t at = 0; at < outputs[i].count / sizeof(*decoded); at++) {
			if (decoded[at].other_tid != IDLE_TID)
				read_ids_of_current(table, events, &decoded[at]);
		}
	}
}

/* A FORK record precedes the fork's tracepoint, so its task has not been added yet. */
void task_table__apply_sideband(struct task_table *table, const struct sched_event *event)
{
	struct task_record fork;
	struct comm_record comm;

	if (record__type(event->record) == PERF_RECORD_FORK && record__parse_task(event->record, &fork)) {
		struct local_tid_entry *entry = table__intern(&table->by_local_tid, &fork.tid);

		entry->pid = fork.pid;
		entry->parent_tid = fork.parent_tid;
	} else if (record__type(event->record) == PERF_RECORD_COMM && record__parse_comm(event->record, &comm)) {
		struct local_tid_entry *entry = table__intern(&table->by_local_tid, &comm.tid);

		if (entry->task && entry->task->state == TASK_RUNNING) {
			struct sched_name name = { .offset = (u16)((const u8 *)comm.name - event->record),
						   .size = (u16)strlen(comm.name) };

			task_table__set_name(table, entry->task, event, name);
			return;
		}
		entry->pid = comm.pid;
		entry->name = interner__string(&table->names, comm.name);
	}
}

/* The sample of a task that has been reaped has the pid and tid -1, and the root cgroup. */
void task_table__apply_sample(struct task_table *table, struct task *task, const struct event_list *events,
			      const struct sched_event *event)
{
	struct sample sample;

	if (!parse_sample(events, event, &sample))
		return;
	task->has_sample = true;
	if (table->pid_namespace == PID_NAMESPACE_CHILD && sample.tid >= 0)
		set_local_ids(table, task, sample.pid, sample.tid);
	else if (sample.pid > 0 && task->pid == UNKNOWN_PID)
		task->pid = sample.pid;
	if (event->departure != DEPARTS_DEAD || !task->cgroup)
		task->cgroup = sample.cgroup;
}

void task_table__remove_dead(struct task_table *table)
{
	struct task_table old = *table;

	*table = (struct task_table){ .pid_namespace = old.pid_namespace };
	for_each_item(entry, &old.by_global_tid) {
		if (!entry->task || entry->task->state == TASK_DEAD)
			continue;

		struct task *task = task_table__add(table, entry->key);
		u32 index = task->index;

		*task = *entry->task;
		task->index = index;
		task->name = interner__string(&table->names, task->name);
		task->totals = (struct task_totals){ 0 };
		if (task->tid > 0)
			table__intern(&table->by_local_tid, &task->tid)->task = task;
	}
	task_table__free(&old);
}

void task_table__free(struct task_table *table)
{
	for_each_item(task, table)
		distribution__free(&(*task)->totals.delays);
	vector__free(table);
	table__free(&table->by_global_tid);
	table__free(&table->by_local_tid);
	vector__free(&table->renamed);
	arena__free(&table->arena);
	interner__free(&table->names);
}
