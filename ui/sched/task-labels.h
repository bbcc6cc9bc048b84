/* Each task's name as printable text. It is escaped again only when it has changed. A zeroed set is empty. */
#pragma once

#include "util/sched/task.h"

struct task_label {
	struct buffer text; /* the caller's */
	u32 number;	    /* the same */

	/* Private. */
	struct buffer name;
	char field[16];
	s32 pid, tid;
};

typedef VECTOR(struct task_label) task_labels;

/* If it is new, or the task's name, pid or tid has changed, empties its text. Valid until the next call. */
static inline struct task_label *task_labels__find(task_labels *labels, const struct task *task)
{
	struct task_label *label = vector__at(labels, task->index);
	bool has_same_ids = label->pid == task->pid && label->tid == task->tid;
	size_t size;

	/* The usual name fills a field of 16 bytes, whose tail the kernel zeroes. */
	if (task->raw_name && task->raw_name_size == sizeof(label->field) && label->name.items && has_same_ids &&
	    !memcmp(task->raw_name, label->field, sizeof(label->field)))
		return label;

	const char *name = task__name_now(task, &size);

	memset(label->field, 0, sizeof(label->field));
	memcpy(label->field, name, MIN(size, sizeof(label->field)));
	if (label->name.items && has_same_ids && size == label->name.count && !memcmp(name, label->name.items, size))
		return label;
	label->text.count = label->name.count = 0;
	label->pid = task->pid;
	label->tid = task->tid;
	buffer__add(&label->name, name, size);
	return label;
}

/* As it was at the last task_labels__find, with nothing escaped. */
static inline const char *task_label__name(struct task_label *label)
{
	return buffer__text(&label->name);
}

static inline void task_labels__free(task_labels *labels)
{
	for_each_item(label, labels) {
		buffer__free(&label->text);
		buffer__free(&label->name);
	}
	vector__free(labels);
}
