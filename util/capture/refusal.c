#include "util/capture/refusal.h"
#include "util/capture/probes.h"
#include "util/capture/target.h"
#include "util/event/logical-event.h"
#include "util/sys/kernel-files.h"
#include <errno.h>
#include <linux/capability.h>
#include <linux/hw_breakpoint.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

/* Above this, the kernels of Debian and Ubuntu allow perf events only with CAP_SYS_ADMIN. */
#define MAX_UPSTREAM_PARANOID 2

static u64 read_own_status(const char *name, int base)
{
	AUTO_BUFFER(status);
	const char *field =
		error__succeeded(procfs__load(&status, "self/status")) ? procfs__find_field(status.items, name) : NULL;

	return field ? strtoull(field, NULL, base) : 0;
}

/* Capabilities in another user namespace do not count for perf events. */
static bool is_in_user_namespace(void)
{
	AUTO_BUFFER(map);

	return error__succeeded(procfs__load(&map, "self/uid_map")) && !strstr(map.items, "4294967295");
}

/* Whether this process has a CAP_ value in the initial user namespace, where perf events check for it. */
static bool has_capability(int capability)
{
	return !is_in_user_namespace() && (read_own_status("CapEff", 16) >> capability & 1);
}

static bool is_capable(s64 paranoid)
{
	return has_capability(CAP_SYS_ADMIN) || (paranoid <= MAX_UPSTREAM_PARANOID && has_capability(CAP_PERFMON));
}

bool refusal__is_memlock_enforced(void)
{
	struct rlimit limit = { 0 };
	s64 paranoid = 0;

	error__free(sysctl__read_kernel("perf_event_paranoid", &paranoid));
	getrlimit(RLIMIT_MEMLOCK, &limit);
	return paranoid >= 0 && limit.rlim_cur != RLIM_INFINITY && !has_capability(CAP_IPC_LOCK);
}

const char *refusal__get_privilege_advice(void)
{
	if (is_in_user_namespace())
		return "run as root outside this user namespace";
	return geteuid() ? "run as root" : "give prof the capability CAP_PERFMON";
}

/* The kernel itself would say that the flags are invalid, before anything else. */
static bool is_filtered(void)
{
	return read_own_status("Seccomp", 10) == SECCOMP_MODE_FILTER &&
	       syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) && errno != EINVAL;
}

/* Returns the highest kernel.perf_event_paranoid at which an unprivileged user may open the event. */
static int get_max_paranoid(const struct refusal *refusal)
{
	const struct event *event = refusal->event;

	if (event__has(event, PERF_SAMPLE_RAW) && event->request.tracepoint)
		return -1;
	if (refusal->tid == ANY_TASK)
		return 0;
	if (!event->attr.exclude_kernel || event__has(event, PERF_SAMPLE_PHYS_ADDR) ||
	    (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL))
		return 1;
	return 2;
}

/* Returns whether the user could open the event on a task of their own, in place of the whole system. */
static bool can_open_on_own_task(const struct refusal *refusal)
{
	const struct event_request *request = &refusal->event->request;
	struct perf_event_attr attr = event__get_open_attr(refusal->event);

	return refusal->tid == ANY_TASK && !request->is_uncore && probe__can_open(&attr, 0, refusal->cpu);
}

static struct error *explain_denial(const struct refusal *refusal)
{
	const struct event *event = refusal->event;
	const char *verb = refusal->is_counting ? "count" : "sample";
	const char *what = refusal->tid == ANY_TASK && !event->request.is_uncore ? "the whole system" : event->name;
	const char *root = is_in_user_namespace() ? "root outside this user namespace" : "root";
	int max_paranoid = get_max_paranoid(refusal);
	s64 paranoid = max_paranoid;

	error__free(sysctl__read_kernel("perf_event_paranoid", &paranoid));
	if (is_filtered())
		return error__new(
			"no permission to %s: a seccomp filter blocks perf_event_open. In Docker, lift that: docker run --cap-add PERFMON --security-opt seccomp=unconfined",
			verb);
	if (refusal->code == ENOSYS)
		return error__new("this kernel has no perf events. Use one that was built with CONFIG_PERF_EVENTS.");
	if (is_capable(paranoid))
		return error__new(
			"the kernel does not allow %s, even with CAP_PERFMON. Leave it out, or look for a security module's denial: sudo dmesg | tail",
			event->name);
	if (!geteuid() && !is_in_user_namespace()) {
		const char *capability = paranoid > MAX_UPSTREAM_PARANOID ? "SYS_ADMIN" : "PERFMON";

		return error__new(
			"no permission to %s %s: root lacks the capability CAP_%s here. In Docker, add it: docker run --cap-add %s",
			verb, what, capability, capability);
	}

	/* No value of kernel.perf_event_paranoid gives access to another user's task. */
	bool is_foreign_task = refusal->tid != ANY_TASK && kill(refusal->tid, 0) && errno == EPERM;

	if (is_foreign_task)
		return error__new("no permission to %s task %d. Run as %s%s.", verb, refusal->tid,
				  paranoid > max_paranoid ? "" : "its owner, or as ", root);
	if (paranoid > max_paranoid)
		return error__new("no permission to %s %s: kernel.perf_event_paranoid is %" PRId64
				  ". Run as %s, %sor allow it: sudo sysctl kernel.perf_event_paranoid=%d",
				  verb, what, paranoid, root,
				  can_open_on_own_task(refusal) ? "name a command or a process of yours, " : "",
				  max_paranoid);
	if (refusal->tid != ANY_TASK && !event->attr.enable_on_exec)
		return error__new("no permission to %s task %d. Run as %s.", verb, refusal->tid, root);
	return error__new("no permission to %s %s. Run as %s.", verb, what, root);
}

static void remove_privilege_filter(struct perf_event_attr *attr)
{
	attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 0;
}

static void remove_guest_filter(struct perf_event_attr *attr)
{
	attr->exclude_host = 0; /* probe__can_open() tries both values of exclude_guest */
}

static void remove_idle_filter(struct perf_event_attr *attr)
{
	attr->exclude_idle = 0;
}

static void remove_precision(struct perf_event_attr *attr)
{
	attr->precise_ip = 0;
}

static void remove_branch_filter(struct perf_event_attr *attr)
{
	if (attr->branch_sample_type)
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
}

static void remove_branch_stack(struct perf_event_attr *attr)
{
	attr->branch_sample_type = 0;
	attr->sample_type &= ~(u64)PERF_SAMPLE_BRANCH_STACK;
}

static void use_monotonic_clock(struct perf_event_attr *attr)
{
	if (attr->use_clockid)
		attr->clockid = CLOCK_MONOTONIC;
}

static void use_frequency(struct perf_event_attr *attr)
{
	if (attr->sample_period && !attr->freq) {
		attr->freq = 1;
		attr->sample_freq = 1;
	}
}

static void remove_sampling(struct perf_event_attr *attr)
{
	if (attr->sample_period) {
		attr->sample_type = attr->sample_period = attr->freq = 0;
		attr->branch_sample_type = attr->sample_regs_user = attr->sample_stack_user = 0;
	}
}

static void align_breakpoint(struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_BREAKPOINT)
		attr->bp_addr -= attr->bp_addr % attr->bp_len;
}

static void watch_all_accesses(struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_BREAKPOINT && attr->bp_type != HW_BREAKPOINT_X)
		attr->bp_type = HW_BREAKPOINT_RW;
}

static void watch_one_byte(struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_BREAKPOINT)
		attr->bp_len = HW_BREAKPOINT_LEN_1;
}

/* A change that the user can make to an event. The least invasive come first. */
static const struct remedy {
	void (*apply)(struct perf_event_attr *attr);
	const char *modifiers; /* one of which the user must have typed; NULL if the remedy concerns no modifier */
	const char *advice;
} remedies[] = {
	{ remove_guest_filter, "GH", "Its PMU cannot apply this filter for guests: remove the modifier G or H." },
	{ remove_idle_filter, "I", "Its PMU cannot exclude idle time: remove the modifier I." },
	{ remove_privilege_filter, "ukh",
	  "Its PMU cannot filter it by privilege level: remove the modifiers u, k and h." },
	{ remove_precision, "p",
	  "It cannot be this precise: use the modifier P, for the highest precision available." },
	{ remove_branch_filter, NULL, "The CPU cannot filter branches in this way: use -b, for all branches." },
	{ remove_branch_stack, NULL, "Its PMU records no branches: leave out -b, -j and branch_type." },
	{ use_monotonic_clock, NULL, "This clock cannot be read in the PMU's interrupt: use -k monotonic." },
	{ use_frequency, NULL, "Its PMU does not accept this period: choose another, or use -F." },
	{ align_breakpoint, NULL, "Its address must be a multiple of its size." },
	{ watch_all_accesses, NULL, "The CPU cannot watch this kind of access alone: use rw." },
	{ watch_one_byte, NULL, "The CPU cannot watch this size at this address: use a smaller one." },
	{ remove_sampling, NULL, "Its PMU can count it but not sample it: use 'prof stat'." },
};

/* Returns the advice of the first remedy with which the kernel accepts the event, or NULL. */
static const char *find_remedy(const struct refusal *refusal)
{
	const struct event *event = refusal->event;
	struct perf_event_attr original = event__get_open_attr(event);

	if (refusal->is_in_group && !probe__try_open(&original, refusal->tid, refusal->cpu))
		return refusal->code == EINVAL
			       ? "Its group is too large for the PMU, or of two PMUs. Split the group, or add :W to it."
			       : "It can be opened outside its group.";
	for (const struct remedy *remedy = remedies; remedy < remedies + ARRAY_SIZE(remedies); remedy++) {
		struct perf_event_attr changed = original;

		remedy->apply(&changed);
		if (remedy->modifiers ? !event_request__has_modifier(&event->request, remedy->modifiers)
				      : !memcmp(&changed, &original, sizeof(original)))
			continue;
		/* Unless the remedy is about G and H, a typed one still fixes exclude_guest. */
		if (remedy->apply != remove_guest_filter && event_request__has_modifier(&event->request, "GH")
			    ? !probe__try_open(&changed, refusal->tid, refusal->cpu)
			    : probe__can_open(&changed, refusal->tid, refusal->cpu))
			return remedy->advice;
	}
	original.inherit = original.enable_on_exec = 0;
	if (refusal->tid != ANY_TASK && probe__can_open(&original, ANY_TASK, MAX(refusal->cpu, 0)))
		return "Its PMU cannot follow a task: use -a.";
	return NULL;
}

static bool is_event_absent(const struct refusal *refusal)
{
	struct perf_event_attr attr = event__get_open_attr(refusal->event);
	struct perf_event_attr minimal = { .type = attr.type,
					   .config = attr.config,
					   .config1 = attr.config1,
					   .config2 = attr.config2,
					   .exclude_kernel = attr.exclude_kernel };

	return event_attr__is_hardware(&attr) && !probe__can_open(&minimal, refusal->tid, refusal->cpu);
}

static struct error *add_advice(const struct refusal *refusal, struct error *error)
{
	const struct event *event = refusal->event;
	struct rlimit limit = { 0 };

	if (refusal->code == EOVERFLOW)
		return error__advise(
			error, "Ask for fewer frames, or raise the limit: sudo sysctl kernel.perf_event_max_stack=%u",
			event->attr.sample_max_stack);
	/* counters__open() has already raised the soft limit. */
	if (refusal->code == EMFILE && !getrlimit(RLIMIT_NOFILE, &limit))
		return error__advise(error,
				     "Choose fewer threads, CPUs or events, or raise 'ulimit -Hn' above %" PRIu64 ".",
				     (u64)limit.rlim_max);
	if (refusal->code == EBUSY)
		return error__advise(error, "Another profiler has the PMU to itself.");
	if (refusal->code == ENOSPC && event->attr.type == PERF_TYPE_BREAKPOINT)
		return error__advise(error, "The CPU has no breakpoint left: most have four.");
	if (refusal->code == ENODATA)
		return error__advise(error, "It needs an auxiliary event before it: -e '{mem-loads-aux,mem-loads}'");

	const char *advice = find_remedy(refusal);

	if (advice)
		return error__advise(error, "%s", advice);
	/* A PMU with PERF_PMU_CAP_NO_EXCLUDE rejects the fallback to user space with EINVAL. */
	if (refusal->code == EINVAL && event->request.lacks_kernel_permission && event->attr.type >= PERF_TYPE_MAX)
		return error__advise(error, "Its PMU may be unable to exclude the kernel. To include the kernel, %s.",
				     refusal__get_privilege_advice());
	if (!is_event_absent(refusal))
		return error;
	if (event->attr.branch_sample_type)
		return error__advise(error, "Branch stacks need a hardware event: see 'prof list hw'.");
	return error__advise(
		error, "'prof list' shows what this machine has. Software events such as cpu-clock work anywhere.");
}

struct error *refusal__explain(const struct refusal *refusal)
{
	const char *name = refusal->event->name;

	if (probe__means_refusal(refusal->code))
		return explain_denial(refusal);
	if (probe__means_absence(refusal->code))
		return add_advice(refusal, error__new("this machine does not support the event %s", name));
	return add_advice(refusal, error__system(refusal->code, "cannot open the event %s", name));
}
