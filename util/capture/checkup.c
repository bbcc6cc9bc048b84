#include "util/capture/checkup.h"
#include "util/base/text.h"
#include "util/capture/attributes.h"
#include "util/capture/counters.h"
#include "util/capture/probes.h"
#include "util/capture/refusal.h"
#include "util/capture/vendor-events.h"
#include "util/object/kallsyms.h"
#include "util/sys/cgroups.h"
#include "util/sys/kernel-files.h"
#include "util/sys/pmu.h"
#include "util/sys/topology.h"
#include <sys/resource.h>

static const struct trial {
	const char *topic, *events, *detail;
	bool is_system_wide;
	const char *if_unsupported; /* for a trial that needs the CPU's PMU: the finding if the PMU is the cause */
} trials[] = {
	{ "your own programs", "cpu-clock:u", "record, top and stat work on their user space" },
	{ "their kernel time", "cpu-clock:k", "samples and counts include it" },
	{ "the whole system", "cpu-clock:u", "-a, -C and -G work", true },
	{ "tracepoints", "sched:sched_switch", "they can be recorded, so sched works", true },
	{ "hardware counters", "cycles:u", "cycles works, and 'prof list hw' shows the other events that do",
	  .if_unsupported =
		  "the kernel offers no cycles event, as in most virtual machines, so record and top sample cpu-clock" },
	{ "precise sampling", "cycles:up", "the modifier p works",
	  .if_unsupported = "no PMU here implements the modifier p" },
	{ "branch stacks", "cycles/branch_type=any/u", "-b and -j work",
	  .if_unsupported = "no PMU here records branches, so -b and -j do not work" },
	{ "breakpoints", "mem:0x1000:w:u", "mem:ADDRESS works" },
};

/* x86 lists caps/max_precise. Other drivers, such as Arm's, accept any precise_ip and ignore it. */
static bool implements_precise_ip(void)
{
	AUTO_GLOB(paths);

	sysfs__find(&paths, "bus/event_source/devices/*/caps/max_precise");
	return paths.gl_pathc;
}

static struct error *attempt(const struct trial *trial)
{
	CLEANUP(capture_settings__free) struct capture_settings settings = {
		.events = memory__copy_string(trial->events),
		.tids = trial->is_system_wide ? NULL : memory__format("%d", getpid()),
		.rate.period = UINT32_MAX,
		.command = (char *[]){ NULL }
	};
	CLEANUP(target__free) struct target target = { 0 };
	CLEANUP(event_list__free) struct event_list events = { 0 };
	CLEANUP(counters__close) counter_list counters = { 0 };

	TRY(target__resolve(&target, &settings));
	TRY(attributes__build(&settings, &target, &events));
	TRY(counters__open(&counters, &events, &target, &settings));

	const struct event *event = events.items[0];

	/* Where cycles cannot be opened, cpu-clock takes its place without an error. */
	if (trial->if_unsupported && (event__is_clock(event) || (event->attr.precise_ip && !implements_precise_ip())))
		return error__new("%s", trial->if_unsupported);
	return NULL;
}

PRINTF_LIKE(4, 5) static void add(finding_list *findings, const char *topic, bool is_fine, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vector__push(findings, (struct finding){ topic, is_fine, memory__vformat(format, arguments) });
	va_end(arguments);
}

static s64 read_sysctl(const char *name)
{
	s64 value = 0;

	error__free(sysctl__read_kernel(name, &value));
	return value;
}

static void check_kernel(finding_list *findings)
{
	struct kernel_layout layout = { 0 };
	bool has_addresses = kallsyms__read_layout(&layout);
	AUTO_FREE char *cgroups = cgroups__find_root();
	AUTO_BUFFER(missing);

	symbol_table__free(&layout.programs);
	if (has_addresses)
		add(findings, "kernel names", true, "/proc/kallsyms shows addresses");
	else
		add(findings, "kernel names", false, "%s", kallsyms__why_hidden());
	probe__add_missing_features(&missing);
	add(findings, "kernel features", !missing.count, "%s%s",
	    missing.count ? "prof does without " : "it has all that prof uses", buffer__text(&missing));
	add(findings, "cgroups", cgroups, "%s%s",
	    cgroups ? "-G looks under " : "none are mounted. Mount them: sudo mount -t cgroup2 none /sys/fs/cgroup",
	    cgroups ? cgroups : "");
	add(findings, "sampling rate", true, "up to %" PRId64 " Hz (kernel.perf_event_max_sample_rate)",
	    read_sysctl("perf_event_max_sample_rate"));
}

static void check_limits(finding_list *findings)
{
	struct rlimit locked = { 0 }, files = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &locked);
	getrlimit(RLIMIT_NOFILE, &files);
	if (!refusal__is_memlock_enforced())
		add(findings, "ring buffers", true, "there is no limit to their size");
	else
		add(findings, "ring buffers", true,
		    "%" PRId64 " KB for each CPU (kernel.perf_event_mlock_kb), and %" PRIu64 " KB more (ulimit -l)",
		    read_sysctl("perf_event_mlock_kb"), (u64)locked.rlim_cur >> 10);
	add(findings, "descriptors", true,
	    "up to %" PRIu64 ", of which each event takes one for each CPU and thread (ulimit -Hn)",
	    (u64)files.rlim_max);
}

static void check_hardware(finding_list *findings)
{
	CLEANUP(topology__free_nodes) numa_node_list nodes = { 0 };
	CLEANUP(pmu_list__free) pmu_list pmus = { 0 };
	AUTO_FREE id_set online = { 0 };
	AUTO_BUFFER(names);

	error__free(topology__online_cpus(&online));
	topology__list_nodes(&nodes);
	add(findings, "CPUs", true, "%zu online, on %zu NUMA node%s", online.count, MAX(nodes.count, 1),
	    nodes.count > 1 ? "s" : "");
	pmu_list__read(&pmus);
	for_each_item(pmu, &pmus)
		buffer__format(&names, "%s%s", names.count ? ", " : "", pmu->name);
	add(findings, "PMUs", pmus.count, "%s",
	    pmus.count ? buffer__text(&names) : "sysfs lists none. Mount it: sudo mount -t sysfs none /sys");
	add(findings, "vendor events", vendor_events__are_available(), "%s",
	    vendor_events__are_available() ? "libpfm4 names them: see 'prof list vendor'"
					   : "their names need libpfm4. Install it: sudo apt install libpfm4");
}

void checkup__run(finding_list *findings)
{
	for (const struct trial *trial = trials; trial < trials + ARRAY_SIZE(trials); trial++) {
		struct error *error = attempt(trial);
		const char *detail = error ? error->message : trial->detail;

		/* The first trial needs the same permissions, and no PMU. */
		if (error && trial->if_unsupported && findings->items[0].is_fine)
			detail = trial->if_unsupported;
		add(findings, trial->topic, !error, "%s", detail);
		error__free(error);
	}
	check_kernel(findings);
	check_limits(findings);
	check_hardware(findings);
}

void finding_list__free(finding_list *findings)
{
	for_each_item(finding, findings)
		free(finding->detail);
	vector__free(findings);
}
