#include "util/data/host.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "util/base/intern.h"
#include "util/base/text.h"
#include "util/base/version.h"
#include "util/sys/kernel-files.h"
#include "util/sys/pmu.h"
#include "util/sys/topology.h"
#include "util/sys/tracefs.h"

#define TRACING_VERSION "0.6"
#define MEM_TOPOLOGY_VERSION 1

static void add_string(struct recording *recording, enum feature feature, const char *text)
{
	data__add_string(recording__add_feature(recording, feature), text);
}

static void describe_cpu_model(struct recording *recording)
{
	AUTO_BUFFER(cpuinfo);

	if (!error__succeeded(procfs__load(&cpuinfo, "cpuinfo")))
		return;
	const char *field = procfs__find_field(cpuinfo.items, "model name");
	AUTO_FREE char *model = field ? memory__string(field, strcspn(field, "\n")) : NULL;

	if (model)
		add_string(recording, FEATURE_CPUDESC, model);
}

static void add_sibling_lists(struct buffer *out, s32 nr_cpus, const char *name)
{
	CLEANUP(interner__free) struct interner lists = { 0 };

	for (s32 cpu = 0; cpu < nr_cpus; cpu++) {
		AUTO_FREE char *list = topology__read_cpu(cpu, name);

		if (list)
			interner__add_string(&lists, list);
	}
	buffer__add_u32(out, lists.table.count);
	for_each_item(list, &lists.table)
		data__add_string(out, list->bytes);
}

static void describe_cpus(struct recording *recording)
{
	AUTO_FREE id_set online = { 0 };

	error__free(topology__online_cpus(&online));

	s32 nr_cpus = MAX(get_nprocs_conf(), online.count ? *vector__last(&online) + 1 : 0);
	struct buffer *out = recording__add_feature(recording, FEATURE_NRCPUS);

	buffer__add_u32(out, (u32)nr_cpus);
	buffer__add_u32(out, (u32)online.count);

	out = recording__add_feature(recording, FEATURE_CPU_TOPOLOGY);
	add_sibling_lists(out, nr_cpus, "core_siblings_list");
	add_sibling_lists(out, nr_cpus, "thread_siblings_list");
	for (s32 cpu = 0; cpu < nr_cpus; cpu++) {
		buffer__add_u32(out, (u32)topology__read_cpu_number(cpu, "core_id"));
		buffer__add_u32(out, (u32)topology__read_cpu_number(cpu, "physical_package_id"));
	}
	add_sibling_lists(out, nr_cpus, "die_cpus_list");
	for (s32 cpu = 0; cpu < nr_cpus; cpu++)
		buffer__add_u32(out, (u32)topology__read_cpu_number(cpu, "die_id"));
}

/* Each node's blocks of physical memory, as a bitmap. */
static void describe_blocks(struct recording *recording, const numa_node_list *nodes)
{
	u64 block_size = topology__block_size();

	if (!block_size)
		return;

	struct buffer *out = recording__add_feature(recording, FEATURE_MEM_TOPOLOGY);

	buffer__add_u64(out, MEM_TOPOLOGY_VERSION);
	buffer__add_u64(out, block_size);
	buffer__add_u64(out, nodes->count);
	for_each_item(node, nodes) {
		AUTO_FREE id_set blocks = { 0 };

		numa_node__list_blocks(node, &blocks);

		size_t nr_bits = blocks.count ? (size_t)*vector__last(&blocks) + 1 : 0,
		       nr_words = ROUND_UP(nr_bits, 64) / 64;
		AUTO_FREE u64 *words = NEW_ARRAY(u64, nr_words);

		for_each_item(block, &blocks)
			words[*block / 64] |= UINT64_C(1) << *block % 64;
		buffer__add_u64(out, node->id);
		buffer__add_u64(out, nr_bits);
		buffer__add_u64(out, nr_bits);
		buffer__add(out, words, nr_words * sizeof(*words));
	}
}

static void describe_memory(struct recording *recording)
{
	CLEANUP(topology__free_nodes) numa_node_list nodes = { 0 };
	struct sysinfo memory;

	if (!sysinfo(&memory))
		buffer__add_u64(recording__add_feature(recording, FEATURE_TOTAL_MEM),
				(u64)memory.totalram * memory.mem_unit / 1024);
	topology__list_nodes(&nodes);
	if (!nodes.count)
		return;
	struct buffer *out = recording__add_feature(recording, FEATURE_NUMA_TOPOLOGY);

	buffer__add_u32(out, (u32)nodes.count);
	for_each_item(node, &nodes) {
		buffer__add_u32(out, node->id);
		buffer__add_u64(out, node->total_kb);
		buffer__add_u64(out, node->free_kb);
		data__add_string(out, node->cpu_list);
	}
	if (event_list__any_has(&recording->events, PERF_SAMPLE_PHYS_ADDR))
		describe_blocks(recording, &nodes);
}

static void describe_pmus(struct recording *recording)
{
	CLEANUP(pmu_list__free) pmu_list pmus = { 0 };

	pmu_list__read(&pmus);
	if (!pmus.count)
		return;

	struct buffer *out = recording__add_feature(recording, FEATURE_PMU_MAPPINGS);

	buffer__add_u32(out, (u32)pmus.count);
	for_each_item(pmu, &pmus) {
		buffer__add_u32(out, pmu->type);
		data__add_string(out, pmu->name);
	}
}

void host__describe(struct recording *recording, char *const *command_line)
{
	struct buffer *out = recording__add_feature(recording, FEATURE_CMDLINE);
	struct utsname system;
	u32 nr_words = 0;

	while (command_line[nr_words])
		nr_words++;
	buffer__add_u32(out, nr_words);
	for (u32 i = 0; i < nr_words; i++)
		data__add_string(out, command_line[i]);
	if (!uname(&system)) {
		add_string(recording, FEATURE_HOSTNAME, system.nodename);
		add_string(recording, FEATURE_OSRELEASE, system.release);
		add_string(recording, FEATURE_ARCH, system.machine);
	}
	add_string(recording, FEATURE_VERSION, "prof " PROF_VERSION);
	describe_cpu_model(recording);
	describe_cpus(recording);
	describe_memory(recording);
	describe_pmus(recording);
}

static struct error *add_tracefs_file(struct buffer *out, const char *path)
{
	AUTO_BUFFER(contents);

	TRY(tracefs__load(&contents, path));
	buffer__add_u64(out, contents.count);
	buffer__add(out, contents.items, contents.count);
	return NULL;
}

/* Readers allow a system to appear again, so each tracepoint is written as a system of one. */
static struct error *add_format(struct buffer *out, const struct event *event)
{
	AUTO_FREE char *system = memory__string(event->request.tracepoint, strcspn(event->request.tracepoint, "/"));
	AUTO_FREE char *path = memory__format("events/%s/format", event->request.tracepoint);

	buffer__add_padded(out, system, 1);
	buffer__add_u32(out, 1);
	return add_tracefs_file(out, path);
}

struct error *host__describe_tracepoints(struct recording *recording)
{
	AUTO_BUFFER(printk_formats);
	u32 count = 0;

	for_each_item(event, &recording->events)
		count += (*event)->request.tracepoint != NULL;
	if (!count)
		return NULL;
	struct buffer *out = recording__add_feature(recording, FEATURE_TRACING_DATA);

	buffer__add_padded(out, TRACING_MAGIC TRACING_VERSION, 1);
	buffer__add_char(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	buffer__add_char(out, sizeof(long));
	buffer__add_u32(out, (u32)getpagesize());
	buffer__add_padded(out, "header_page", 1);
	TRY(add_tracefs_file(out, "events/header_page"));
	buffer__add_padded(out, "header_event", 1);
	TRY(add_tracefs_file(out, "events/header_event"));
	buffer__add_u32(out, 0); /* no formats of ftrace's own */
	buffer__add_u32(out, count);
	for_each_item(event, &recording->events) {
		if ((*event)->request.tracepoint)
			TRY(add_format(out, *event));
	}
	buffer__add_u32(out, 0); /* no kallsyms */
	/* They only add names to a few tracepoints, and not every user may read them. */
	error__free(tracefs__load(&printk_formats, "printk_formats"));
	buffer__add_u32(out, (u32)printk_formats.count);
	buffer__add(out, printk_formats.items, printk_formats.count);
	buffer__add_u64(out, 0); /* no saved command names */
	return NULL;
}
