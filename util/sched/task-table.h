/*
 * The tasks of a trace, with their ids and names.
 *
 * Tracepoint fields hold global tids. Samples and side-band records hold local ones, those of the recorder's pid
 * namespace. The two are equal in the initial namespace.
 */
#pragma once

#include "util/sched/decoder.h"
#include "util/sched/task.h"

struct global_tid_entry {
	s32 key;
	bool has_local_ids; /* local_pid and local_tid are for the next task that is created with this key */
	s32 local_pid, local_tid;
	struct task *task; /* the latest, or NULL */
};

/* `pid`, `parent_tid` and `name` come from side-band records, and are for the next task that gets this key. */
struct local_tid_entry {
	s32 key;
	s32 pid, parent_tid; /* 0 if unknown */
	const char *name;
	struct task *task; /* the latest, or NULL */
};

/* A vector of tasks by index. A zeroed table is empty. */
struct task_table {
	struct task **items;
	size_t count, capacity;
	TABLE(struct global_tid_entry) by_global_tid;

	/* Private. */
	TABLE(struct local_tid_entry) by_local_tid;
	enum {
		PID_NAMESPACE_UNKNOWN,
		PID_NAMESPACE_INITIAL,
		PID_NAMESPACE_CHILD
	} pid_namespace;
	VECTOR(struct task *) renamed;
	struct arena arena;
	struct interner names;
};

/* Adds a task, which replaces any other with this `global_tid` in later lookups. */
struct task *task_table__add(struct task_table *table, s32 global_tid);

/* Returns the latest task with this `global_tid`, and adds one if there is none. */
static ALWAYS_INLINE struct task *task_table__find(struct task_table *table, s32 global_tid)
{
	const struct global_tid_entry *entry = table__find(&table->by_global_tid, &global_tid);

	return entry && entry->task ? entry->task : task_table__add(table, global_tid);
}

/* As task_table__find, but a dead task's `global_tid` belongs to a new task. */
static ALWAYS_INLINE struct task *task_table__find_living(struct task_table *table, s32 global_tid)
{
	struct task *task = task_table__find(table, global_tid);

	return UNLIKELY(task->state == TASK_DEAD) ? task_table__add(table, global_tid) : task;
}

/* Returns the task that a fork has just created with this `global_tid`, and adds it if necessary. */
struct task *task_table__find_forked(struct task_table *table, s32 global_tid);

/* Returns the latest task with this `local_tid`, or NULL. */
struct task *task_table__find_local(const struct task_table *table, s32 local_tid);

/* Stores only a pointer: the bytes are in another core's cache, and only a window's last name matters. */
static ALWAYS_INLINE void task_table__set_name(struct task_table *table, struct task *task,
					       const struct sched_event *event, struct sched_name name)
{
	if (UNLIKELY(!name.size))
		return;
	if (UNLIKELY(!task->raw_name))
		vector__push(&table->renamed, task);
	task->raw_name = sched_event__text(event, name);
	task->raw_name_size = name.size;
}

/* Copies the names that task_table__set_name stored. Call it before their records are released. */
void task_table__copy_names(struct task_table *table);

/*
 * Reads the local ids of the tasks that run in a window, whose decoded events are in `outputs`. Call it before those
 * events are applied, since a task is woken and switched in before its first sample.
 */
void task_table__read_local_ids(struct task_table *table, const struct event_list *events, const struct buffer *outputs,
				size_t nr_outputs);

/* Applies a FORK or COMM record. */
void task_table__apply_sideband(struct task_table *table, const struct sched_event *event);

/* Applies the pid, tid and cgroup in the sample of `event`, the switch with which `task` leaves a CPU. */
void task_table__apply_sample(struct task_table *table, struct task *task, const struct event_list *events,
			      const struct sched_event *event);

/* Removes the dead tasks, and zeroes the totals of the others, which get new addresses and indexes. */
void task_table__remove_dead(struct task_table *table);

void task_table__free(struct task_table *table);
