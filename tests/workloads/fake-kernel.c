// Preloaded into prof, it plays a machine that has a PMU and any number of CPUs, and logs what is asked of it.
// Hardware events become cpu-clock on a real CPU.
//
// FAKE_LOG          the file for the log
// FAKE_DRIVER       whose checks apply to hardware events, as in Linux 6.12: intel, amd, arm or apple
// FAKE_CORES        the core PMUs in the order of their registration, each as TYPE:FIRST_CPU-LAST_CPU
// FAKE_OLD          refuse what Linux 4.18 lacks
// FAKE_NO_EXTENDED  the core PMUs lack PERF_PMU_CAP_EXTENDED_HW_TYPE, as Arm's do in Linux 6.1
// FAKE_NO_INTERRUPT the core PMU of this type has PERF_PMU_CAP_NO_INTERRUPT
// FAKE_NO_CACHE     the core PMU of this type has no cache events
// FAKE_GROUP        the most hardware events that fit in a group
// FAKE_RUNNING      a hardware event reads as 1000 * (1 + its config's lowest byte), with this percentage running
//
// Without FAKE_RUNNING, a task's counter on one of several core PMUs counts nanoseconds on that PMU's first CPU.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#define MAX_FDS 65536
#define MAX_CORE_PMUS 4
#define INTEL_MAX_PRECISION 2 /* without pebs_prec_dist */
#define IBS_MAX_PRECISION 2
#define IBS_OP_TYPE 11
#define MSR_TYPE 13
#define SLOTS_CONFIG 0x0400

struct core_pmu {
	unsigned long type;
	long first_cpu, last_cpu;
};

static struct descriptor {
	uint64_t count;
	int real_cpu;
	int is_slots, is_sampling;
	/* In a leader, for its group. */
	long nr_hardware_events;
	unsigned long pmu_type;
} descriptors[MAX_FDS];

static long setting(const char *name)
{
	const char *text = getenv(name);

	return text ? strtol(text, NULL, 10) : 0;
}

static void log_bytes(const char *head, const void *bytes, size_t size)
{
	const char *path = getenv("FAKE_LOG");
	FILE *log = path ? fopen(path, "ae") : NULL;

	if (!log)
		return;
	fputs(head, log);
	for (size_t i = 0; i < size; i++)
		fprintf(log, "%02x", ((const unsigned char *)bytes)[i]);
	fputc('\n', log);
	fclose(log);
}

static int is_too_new(const struct perf_event_attr *attr)
{
	return attr->ksymbol || attr->build_id || attr->cgroup || (attr->read_format & PERF_FORMAT_LOST) ||
	       attr->sample_type >= PERF_SAMPLE_AUX;
}

static int is_driver(const char *name)
{
	const char *driver = getenv("FAKE_DRIVER");

	return driver && !strcmp(driver, name);
}

static int read_core_pmus(struct core_pmu *pmus)
{
	char *text = getenv("FAKE_CORES");
	int count = 0;

	for (; text && *text && count < MAX_CORE_PMUS; count++) {
		pmus[count].type = strtoul(text, &text, 10);
		pmus[count].first_cpu = strtol(text + 1, &text, 10);
		pmus[count].last_cpu = strtol(text + 1, &text, 10);
	}
	return count;
}

static int is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* As perf_init_event(): returns whether a core PMU takes the event on `cpu`, and stores it in `result`. */
static int find_core_pmu(const struct perf_event_attr *attr, int cpu, struct core_pmu *result)
{
	struct core_pmu pmus[MAX_CORE_PMUS];
	int count = read_core_pmus(pmus);
	unsigned long type = is_generic(attr) ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;

	if (is_generic(attr) && type && type != PERF_TYPE_RAW && setting("FAKE_NO_EXTENDED"))
		return 0;
	if (!type)
		type = PERF_TYPE_RAW;

	/* On Arm no PMU has the type PERF_TYPE_RAW, so the kernel offers the event to each in turn. */
	int takes_first = type == PERF_TYPE_RAW && (is_driver("arm") || is_driver("apple"));

	for (int i = 0; i < count; i++) {
		if ((takes_first || pmus[i].type == type) &&
		    (cpu < 0 || (cpu >= pmus[i].first_cpu && cpu <= pmus[i].last_cpu))) {
			*result = pmus[i];
			return 1;
		}
	}
	return 0;
}

/* A PMU with PERF_PMU_CAP_NO_EXCLUDE rejects these. */
static int has_exclude_flag(const struct perf_event_attr *attr)
{
	return attr->exclude_idle || attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	       attr->exclude_guest || attr->exclude_host;
}

/* Each check returns 0 or an errno value. This one follows perf_ibs_init(). */
static int check_ibs(const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return EOPNOTSUPP;
	return !attr->sample_period || has_exclude_flag(attr) ? EINVAL : 0;
}

/* amd_pmu_hw_config() and forward_event_to_ibs() */
static int check_amd(const struct perf_event_attr *attr)
{
	int is_ibs_event = attr->type == PERF_TYPE_RAW ? attr->config == 0x76 || attr->config == 0xc1
						       : attr->type == PERF_TYPE_HARDWARE && !attr->config;

	if (!attr->precise_ip)
		return 0;
	if (attr->precise_ip > IBS_MAX_PRECISION)
		return EOPNOTSUPP;
	return is_ibs_event ? check_ibs(attr) : ENOENT;
}

/* x86_pmu_hw_config() and intel_pmu_hw_config(). Only the PMU of type PERF_TYPE_RAW has topdown metrics. */
static int check_intel(const struct perf_event_attr *attr, const struct descriptor *leader)
{
	uint64_t code = attr->config & 0xffff;

	if (attr->precise_ip > INTEL_MAX_PRECISION)
		return EOPNOTSUPP;
	if (attr->precise_ip && !attr->sample_period)
		return EINVAL;
	if (attr->type != PERF_TYPE_RAW || (code & 0xff) || code < 0x8000 || code > 0x8700)
		return 0;
	return attr->sample_period || !leader || !leader->is_slots || leader->is_sampling ? EINVAL : 0;
}

/* armpmu_event_init(), armv8pmu_set_event_filter() and m1_pmu_set_event_filter(). They ignore precise_ip. */
static int check_arm(const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return EOPNOTSUPP;
	if (is_driver("apple"))
		return attr->exclude_guest ? 0 : EOPNOTSUPP;
	return attr->exclude_idle ? EOPNOTSUPP : 0;
}

static int check_core_event(const struct perf_event_attr *attr, const struct core_pmu *pmu,
			    const struct descriptor *leader)
{
	if (attr->type == PERF_TYPE_HW_CACHE && (long)pmu->type == setting("FAKE_NO_CACHE"))
		return ENOENT;
	if (attr->sample_period && (long)pmu->type == setting("FAKE_NO_INTERRUPT"))
		return EOPNOTSUPP;
	if (is_driver("intel"))
		return check_intel(attr, leader);
	return is_driver("amd") ? check_amd(attr) : check_arm(attr);
}

/* Stores the PMU that takes the event in `pmu`. `leader` is NULL for an event that leads its own group. */
static int check_hardware_event(const struct perf_event_attr *attr, int tid, int cpu, const struct descriptor *leader,
				struct core_pmu *pmu)
{
	int code;

	*pmu = (struct core_pmu){ .type = attr->type };
	if (find_core_pmu(attr, cpu, pmu))
		code = check_core_event(attr, pmu, leader);
	else if (attr->type < IBS_OP_TYPE)
		code = ENOENT;
	else if (attr->type == IBS_OP_TYPE)
		code = check_ibs(attr);
	else /* msr, or an uncore PMU */
		code = attr->sample_period || has_exclude_flag(attr) || (tid != -1 && attr->type != MSR_TYPE) ? EINVAL
													      : 0;
	if (code)
		return code;
	/* perf_event_set_clock() */
	if (attr->use_clockid && attr->clockid != CLOCK_MONOTONIC && attr->clockid != CLOCK_MONOTONIC_RAW)
		return EINVAL;
	if (!leader || !leader->nr_hardware_events)
		return 0;
	if (leader->pmu_type != pmu->type)
		return EINVAL;
	return setting("FAKE_GROUP") && leader->nr_hardware_events >= setting("FAKE_GROUP") ? EINVAL : 0;
}

static long open_event(long (*real)(long, ...), const struct perf_event_attr *asked, int tid, int cpu, int group,
		       long flags)
{
	struct perf_event_attr attr = *asked;
	int is_hardware = attr.type != PERF_TYPE_SOFTWARE && attr.type != PERF_TYPE_TRACEPOINT &&
			  attr.type != PERF_TYPE_BREAKPOINT;
	struct descriptor *leader = group < 0 ? NULL : &descriptors[group];
	struct core_pmu pmu = { 0 }, pmus[MAX_CORE_PMUS];
	int real_cpu = cpu < 0 ? cpu : cpu % get_nprocs();
	char head[100];

	errno = is_hardware ? check_hardware_event(asked, tid, cpu, leader, &pmu) : 0;
	if (setting("FAKE_OLD") && is_too_new(&attr))
		errno = EINVAL;
	if (errno)
		return -1;
	if (is_hardware) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = attr.sample_period || tid == -1 ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK;
		attr.branch_sample_type = 0;
		attr.sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
	}
	if (leader)
		real_cpu = leader->real_cpu;
	else if (cpu < 0 && find_core_pmu(asked, cpu, &pmu) && read_core_pmus(pmus) > 1)
		real_cpu = (int)pmu.first_cpu % get_nprocs();

	long fd = real(SYS_perf_event_open, &attr, tid, real_cpu, group, flags);

	if (fd < 0 || fd >= MAX_FDS)
		return fd;
	descriptors[fd] =
		(struct descriptor){ .count = is_hardware ? 1000 * (1 + (asked->config & 0xff)) : 0,
				     .real_cpu = real_cpu,
				     .is_slots = asked->type == PERF_TYPE_RAW && asked->config == SLOTS_CONFIG,
				     .is_sampling = asked->sample_period != 0 };
	if (is_hardware) {
		leader = leader ? leader : &descriptors[fd];
		leader->nr_hardware_events++;
		leader->pmu_type = pmu.type;
	}
	snprintf(head, sizeof(head), "open %ld %d %d %d ", fd, tid, cpu, group);
	log_bytes(head, asked, sizeof(*asked));
	return fd;
}

long syscall(long number, ...) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	char head[100], name[16] = "";
	union {
		long number;
		const void *pointer;
	} words[6];
	va_list arguments;

	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i].number =
			va_arg(arguments, long); // NOLINT(clang-analyzer-valist.Uninitialized): it has been started
	va_end(arguments);
	if (number == SYS_perf_event_open && words[0].pointer)
		return open_event(real, words[0].pointer, (int)words[1].number, (int)words[2].number,
				  (int)words[3].number, words[4].number);
	if (number == SYS_sched_setaffinity && !prctl(PR_GET_NAME, name)) {
		snprintf(head, sizeof(head), "bind %s ", name);
		log_bytes(head, words[2].pointer, (unsigned int)words[1].number);
	}
	return real(number, words[0].number, words[1].number, words[2].number, words[3].number, words[4].number,
		    words[5].number);
}

ssize_t read(int fd, void *bytes, size_t size) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	ssize_t result = ((ssize_t(*)(int, void *, size_t))dlsym(RTLD_NEXT, "read"))(fd, bytes, size);
	uint64_t *values = bytes;

	if (result == 4 * sizeof(*values) && fd < MAX_FDS && descriptors[fd].count && getenv("FAKE_RUNNING")) {
		values[0] = descriptors[fd].count;
		values[1] = 100;
		values[2] = (uint64_t)setting("FAKE_RUNNING");
	}
	return result;
}
