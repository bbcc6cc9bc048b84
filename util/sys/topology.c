#include "util/sys/topology.h"
#include "util/sys/kernel-files.h"
#include <numa.h>
#include <sys/utsname.h>

struct error *topology__online_cpus(id_set *cpus)
{
	AUTO_BUFFER(contents);

	TRY(sysfs__load(&contents, "devices/system/cpu/online"));
	return id_set__parse_cpus(cpus, contents.items);
}

static void add_numbers(const glob_t *paths, const char *prefix, id_set *numbers)
{
	for (size_t i = 0; i < paths->gl_pathc; i++)
		id_set__add(numbers, (s32)strtol(basename(paths->gl_pathv[i]) + strlen(prefix), NULL, 10));
}

static u64 find_kilobytes(struct buffer *meminfo, const char *label)
{
	const char *found = strstr(buffer__text(meminfo), label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* libnuma can list them too, but only under the real /sys. */
void topology__list_nodes(numa_node_list *nodes)
{
	AUTO_FREE id_set ids = { 0 };
	AUTO_BUFFER(meminfo);
	AUTO_GLOB(found);

	sysfs__find(&found, "devices/system/node/node[0-9]*");
	add_numbers(&found, "node", &ids);
	for_each_item(id, &ids) {
		struct numa_node node = { .id = (u32)*id,
					  .cpu_list = sysfs__read_line("devices/system/node/node%d/cpulist", *id) };

		if (!node.cpu_list)
			continue;
		error__free(id_set__parse_cpus(&node.cpus, node.cpu_list));
		if (error__succeeded(sysfs__load(&meminfo, "devices/system/node/node%d/meminfo", *id))) {
			node.total_kb = find_kilobytes(&meminfo, "MemTotal:");
			node.free_kb = find_kilobytes(&meminfo, "MemFree:");
		}
		vector__push(nodes, node);
	}
}

void topology__free_nodes(numa_node_list *nodes)
{
	for_each_item(node, nodes) {
		free(node->cpu_list);
		vector__free(&node->cpus);
	}
	vector__free(nodes);
}

void numa_node__move_in(const struct numa_node *node)
{
	struct bitmask *cpus = numa_bitmask_alloc((unsigned int)*vector__last(&node->cpus) + 1);

	for_each_item(cpu, &node->cpus)
		numa_bitmask_setbit(cpus, (unsigned int)*cpu);
	numa_sched_setaffinity(0, cpus);
	numa_bitmask_free(cpus);
	if (numa_available() >= 0)
		numa_set_localalloc();
}

u64 topology__block_size(void)
{
	AUTO_FREE char *text = sysfs__read_line("devices/system/memory/block_size_bytes");

	return text ? strtoull(text, NULL, 16) : 0;
}

void numa_node__list_blocks(const struct numa_node *node, id_set *blocks)
{
	AUTO_GLOB(found);

	sysfs__find(&found, "devices/system/node/node%u/memory[0-9]*", node->id);
	add_numbers(&found, "memory", blocks);
}

char *topology__read_cpu(s32 cpu, const char *name)
{
	return sysfs__read_line("devices/system/cpu/cpu%d/topology/%s", cpu, name);
}

s32 topology__read_cpu_number(s32 cpu, const char *name)
{
	AUTO_FREE char *text = topology__read_cpu(cpu, name);

	return text ? (s32)strtol(text, NULL, 10) : -1;
}

size_t topology__kernel_word_size(void)
{
	struct utsname system;

	return !uname(&system) && strstr(system.machine, "64") ? sizeof(u64) : sizeof(long);
}
