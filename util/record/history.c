#include "util/record/history.h"
#include "util/base/table.h"
#include "util/event/record.h"
#include "util/machine/machine.h"

#define LEAST_PRUNED_BYTES ((size_t)1 << 20)

struct past_task {
	s32 key;
	s32 pid, parent;
	int balance; /* forks less exits, which may come in either order */
	bool was_born, is_kept;
};

/* Of the records with one key, only the last matters. */
struct latest {
	struct latest_key {
		u64 start, size;
		s32 task;
		u32 type;
	} key;
	const u8 *record;
};

struct pruning {
	TABLE(struct past_task) tasks;
	TABLE(struct latest) latest;
};

void history__add(struct history *history, const struct buffer *round)
{
	history->prior_start = history->recent_start;
	history->recent_start = history->records.count;
	for_each_record(record, round) {
		if (machine__is_changed_by(record__type(record)))
			buffer__add(&history->records, record, record__size(record));
	}
	if (history->records.count > MAX(2 * history->size_when_pruned, LEAST_PRUNED_BYTES))
		history__prune(history);
}

/* A type of 0 is for a record that no other replaces. A task of 0 is for one that belongs to none. */
static struct latest_key key_of(const u8 *record)
{
	u32 type = record__type(record);
	struct ksymbol_record ksymbol;
	struct comm_record comm;
	struct task_record task;
	struct mmap_record mmap;

	if (type == PERF_RECORD_COMM && record__parse_comm(record, &comm))
		return (struct latest_key){ .task = comm.tid,
					    .type = record__misc(record) & PERF_RECORD_MISC_COMM_EXEC ? 0 : type };
	if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) && record__parse_mmap(record, &mmap))
		return (struct latest_key){ mmap.start, mmap.size, MAX(mmap.pid, 0), type };
	if (type == PERF_RECORD_KSYMBOL && record__parse_ksymbol(record, &ksymbol))
		return (struct latest_key){ .start = ksymbol.start, .type = type };
	return (struct latest_key){ .task = (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) &&
							    record__parse_task(record, &task)
						    ? task.tid
						    : 0 };
}

/* Another CPU's samples of a task may follow its exit by a round, so the newest exits do not count yet. */
static void survey(struct pruning *pruning, const struct history *history)
{
	for_each_record(record, &history->records) {
		struct latest_key key = key_of(record);
		struct past_task *task = table__intern(&pruning->tasks, &key.task);
		struct task_record fork;

		table__intern(&pruning->latest, &key)->record = record;
		if (record__type(record) == PERF_RECORD_FORK && record__parse_task(record, &fork)) {
			/* One that /proc shows may also be reported by the kernel. */
			task->balance += !(record__misc(record) & PERF_RECORD_MISC_FORK_EXEC);
			task->was_born |= !(record__misc(record) & PERF_RECORD_MISC_FORK_EXEC);
			task->pid = fork.pid;
			task->parent = fork.parent_tid;
		}
		task->balance -= record__type(record) == PERF_RECORD_EXIT &&
				 record < (const u8 *)history->records.items + history->prior_start;
	}
}

/* A task has its name and mappings from its forebears. */
static void keep_line(struct pruning *pruning, s32 tid)
{
	for (struct past_task *task; (task = table__find(&pruning->tasks, &tid)) && !task->is_kept; tid = task->parent)
		task->is_kept = true;
}

void history__prune(struct history *history)
{
	struct pruning pruning = { 0 };
	struct history pruned = { 0 };

	survey(&pruning, history);
	for_each_item(task, &pruning.tasks) {
		if (task->balance >= task->was_born) {
			keep_line(&pruning, task->key);
			keep_line(&pruning, task->pid);
		}
	}
	for_each_record(record, &history->records) {
		struct latest_key key = key_of(record);
		size_t offset = (size_t)(record - (const u8 *)history->records.items);

		if (table__intern(&pruning.tasks, &key.task)->is_kept &&
		    (!key.type || table__intern(&pruning.latest, &key)->record == record))
			buffer__add(&pruned.records, record, record__size(record));
		pruned.prior_start = offset < history->prior_start ? pruned.records.count : pruned.prior_start;
		pruned.recent_start = offset < history->recent_start ? pruned.records.count : pruned.recent_start;
	}
	pruned.size_when_pruned = pruned.records.count;
	table__free(&pruning.tasks);
	table__free(&pruning.latest);
	buffer__free(&history->records);
	*history = pruned;
}
