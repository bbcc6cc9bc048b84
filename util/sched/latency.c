#include "util/sched/latency.h"

#include "util/data/cpu-topology.h"

struct builder {
	struct latency_table *table;
	const struct tracker *tracker;
	const struct machine *machine;
	struct interner groups, members;
	s32 *nodes; /* by CPU */
};

struct error *latency__prepare(enum latency_grouping grouping, const struct recording *recording,
			       struct tracker_settings *settings)
{
	const struct event *switches = sched_decoder__switch_event(recording);

	settings->splits_by_cpu = grouping == BY_CPU || grouping == BY_NODE;
	settings->reads_cgroups = grouping == BY_CGROUP;
	if (grouping == BY_CGROUP && switches && !event__has(switches, PERF_SAMPLE_CGROUP))
		return error__new("%s does not say which cgroup a task is in. Record with --all-cgroups.",
				  recording->name);
	if (grouping == BY_NODE && !recording->has_feature[FEATURE_NUMA_TOPOLOGY])
		return error__new("%s does not say which node a CPU is in. Use --group-by cpu.", recording->name);
	return NULL;
}

static struct latency_row identify(const struct builder *builder, const struct task *task, u32 cpu)
{
	struct latency_row row = { .name = task->name, .id = task->tid, .first_index = task->index };
	const char *cgroup = machine__cgroup(builder->machine, task->cgroup);

	switch (builder->table->grouping) {
	case BY_PROCESS:
		row.id = task__process_id(task);
		break;
	case BY_CGROUP:
		row.name = cgroup ? cgroup : "unknown";
		break;
	case BY_CPU:
	case BY_NODE:
		row = (struct latency_row){ .id = builder->table->grouping == BY_CPU ? (s32)cpu : builder->nodes[cpu] };
		break;
	default:
		break;
	}
	return row;
}

static void add(struct builder *builder, const struct task *task, u32 cpu, const struct task_totals *totals)
{
	struct latency_table *table = builder->table;
	struct latency_row fresh = identify(builder, task, cpu);

	if (!totals->has_run || !tracker__covers_task(builder->tracker, task) ||
	    !task__is_selected(task, builder->tracker->settings.filter))
		return;

	u32 index = table->grouping == BY_TASK ? (u32)table->rows.count
		    : table->grouping == BY_NAME || table->grouping == BY_CGROUP
			    ? interner__add_string(&builder->groups, fresh.name)
			    : interner__add(&builder->groups, &fresh.id, sizeof(fresh.id));
	u32 nr_members = builder->members.table.count;

	if (index == table->rows.count)
		vector__push(&table->rows, fresh);

	struct latency_row *row = &table->rows.items[index];

	if (table->grouping == BY_PROCESS && task->tid == row->id)
		row->name = task->name;
	row->nr_tasks += table->grouping != BY_NODE ||
			 interner__add(&builder->members, (u32[]){ index, task->index }, 2 * sizeof(u32)) == nr_members;
	task_totals__add(&row->totals, totals);
	task_totals__add(&table->sum.totals, totals);
}

void latency_table__build(struct latency_table *table, enum latency_grouping grouping, const struct tracker *tracker,
			  const struct machine *machine)
{
	AUTO_FREE s32 *nodes = grouping == BY_NODE ? cpu_topology__list_nodes(machine->recording) : NULL;
	struct builder builder = { .table = table, .tracker = tracker, .machine = machine, .nodes = nodes };

	table->grouping = grouping;
	for_each_item(task, &tracker->tasks)
		add(&builder, *task, 0, &(*task)->totals);
	for_each_item(part, &tracker->by_cpu)
		add(&builder, tracker->tasks.items[part->key.task], part->key.cpu, &part->totals);
	for_each_item(row, &table->rows) {
		row->name = row->name ? arena__copy(&table->names, row->name, strlen(row->name)) : NULL;
		distribution__finish(&row->totals.delays);
	}
	distribution__finish(&table->sum.totals.delays);
	interner__free(&builder.groups);
	interner__free(&builder.members);
}

void latency_table__free(struct latency_table *table)
{
	for_each_item(row, &table->rows)
		distribution__free(&row->totals.delays);
	distribution__free(&table->sum.totals.delays);
	vector__free(&table->rows);
	arena__free(&table->names);
}
