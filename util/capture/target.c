#include "util/capture/target.h"

#include <pwd.h>

#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/sys/kernel-files.h"
#include "util/sys/topology.h"

static struct error *choose_cpus(struct target *target, const char *list)
{
	TRY(topology__online_cpus(&target->online));
	if (!list) {
		vector__append(&target->cpus, target->online.items, target->online.count);
		return NULL;
	}
	TRY(error__prefix(id_set__parse_cpus(&target->cpus, list), "-C"));
	for_each_item(cpu, &target->cpus) {
		if (!id_set__has(&target->online, *cpu))
			return error__new("CPU %d is offline or does not exist. The highest online CPU is %d.", *cpu,
					  *vector__last(&target->online));
	}
	return NULL;
}

static bool add_new_threads(struct target *target)
{
	size_t nr_before = target->threads.count;

	for_each_item(pid, target->is_by_owner ? &target->processes : &target->whole_processes)
		error__free(procfs__list_threads(*pid, &target->threads));
	return target->threads.count > nr_before;
}

static struct error *add_tasks(struct target *target, const char *list, bool whole_processes)
{
	AUTO_FREE id_set ids = { 0 };
	struct task_status status;

	TRY(error__prefix(id_set__parse_tasks(&ids, list), whole_processes ? "-p" : "-t"));
	for_each_item(id, &ids) {
		if (!error__succeeded(procfs__read_task(*id, &status)))
			return error__new("no such %s: %d. Check the id with 'ps -eL'.",
					  whole_processes ? "process" : "thread", *id);
		id_set__add(&target->processes, status.pid);
		id_set__add(whole_processes ? &target->whole_processes : &target->threads,
			    whole_processes ? status.pid : *id);
	}
	add_new_threads(target);
	return NULL;
}

/* With no user, everyone's. */
static struct error *add_by_owner(struct target *target, const char *user)
{
	const struct passwd *account = user ? getpwnam(user) : NULL;
	u64 uid = account ? account->pw_uid : 0;
	AUTO_FREE id_set pids = { 0 };
	struct task_status status;

	if (user && !account && !text__to_u64(user, UINT32_MAX, &uid))
		return error__usage("-u: there is no user '%s'", user);
	TRY(procfs__list_processes(&pids));
	for_each_item(pid, &pids) {
		if (*pid != getpid() && error__succeeded(procfs__read_task(*pid, &status)) &&
		    (!user || status.owner == uid))
			id_set__add(&target->processes, *pid);
	}
	target->is_by_owner = true;
	return add_new_threads(target) ? NULL : error__new("%s has no running tasks", user ? user : "the system");
}

bool target__hold_if_growing(struct target *target)
{
	if (target->is_by_owner || !add_new_threads(target))
		return false;
	process_hold__tighten(&target->hold, &target->whole_processes);
	add_new_threads(target);
	return true;
}

void target__release(struct target *target)
{
	process_hold__end(&target->hold);
}

struct error *target__resolve(struct target *target, const struct capture_settings *settings)
{
	TRY(choose_cpus(target, settings->cpus));
	if ((settings->user != NULL) + (settings->cgroups != NULL) + (settings->pids || settings->tids) > 1)
		return error__usage("choose the tasks with only one of -u, -G, and -p or -t");
	if (settings->user || settings->wants_every_thread)
		TRY(add_by_owner(target, settings->user));
	if (settings->pids)
		TRY(add_tasks(target, settings->pids, true));
	if (settings->tids)
		TRY(add_tasks(target, settings->tids, false));
	if (target->threads.count) {
		target->kind = settings->pids || target->is_by_owner ? TARGET_PROCESSES : TARGET_THREADS;
		if (settings->all_cpus && !settings->wants_every_thread)
			notice__post(NOTICE_WARNING, "-p, -t and -u take the place of -a");
	} else if (settings->all_cpus || settings->cpus || settings->cgroups || !settings->command[0]) {
		target->kind = TARGET_CPUS;
		id_set__add(&target->threads, ANY_TASK);
	} else {
		target->kind = TARGET_COMMAND;
	}
	return NULL;
}

void target__free(struct target *target)
{
	target__release(target);
	vector__free(&target->online);
	vector__free(&target->cpus);
	vector__free(&target->processes);
	vector__free(&target->whole_processes);
	vector__free(&target->threads);
	vector__free(&target->command);
}
