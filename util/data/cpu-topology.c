#include "util/data/cpu-topology.h"

#include "util/base/id-set.h"

static void skip_strings(struct cursor *cursor)
{
	for (u32 left = cursor__u32(cursor); left && !cursor->overrun; left--)
		cursor__bytes(cursor, cursor__u32(cursor));
}

s32 cpu_topology__socket(const struct recording *recording, s32 cpu)
{
	struct cursor counts = recording__feature(recording, FEATURE_NRCPUS);
	struct cursor cursor = recording__feature(recording, FEATURE_CPU_TOPOLOGY);

	if ((u32)cpu >= cursor__u32(&counts))
		return -1;
	skip_strings(&cursor); /* the CPUs of each socket */
	skip_strings(&cursor); /* and of each core */
	cursor__array(&cursor, (u64)cpu * 2 + 1, sizeof(u32));
	s32 socket = (s32)cursor__u32(&cursor);

	return cursor.overrun ? -1 : socket;
}

u32 cpu_topology__nr_cpus(const struct recording *recording)
{
	struct cursor counts = recording__feature(recording, FEATURE_NRCPUS);
	u32 count = cursor__u32(&counts);

	return MIN(count, MAX_CPUS);
}

s32 *cpu_topology__list_nodes(const struct recording *recording)
{
	struct cursor cursor = recording__feature(recording, FEATURE_NUMA_TOPOLOGY);
	s32 *nodes = memset(NEW_ARRAY(s32, MAX_CPUS), -1, MAX_CPUS * sizeof(s32));

	for (u32 left = cursor__u32(&cursor); left && !cursor.overrun; left--) {
		s32 node = (s32)cursor__u32(&cursor);
		AUTO_FREE id_set cpus = { 0 };

		cursor__array(&cursor, 2, sizeof(u64));
		error__free(id_set__parse_cpus(&cpus, data__read_string(&cursor)));
		for_each_item(cpu, &cpus)
			nodes[*cpu] = node;
	}
	return nodes;
}

s32 cpu_topology__node_of_page(const struct recording *recording, u64 address)
{
	struct cursor nodes = recording__feature(recording, FEATURE_NUMA_TOPOLOGY),
		      cursor = recording__feature(recording, FEATURE_MEM_TOPOLOGY);

	if (cursor__u32(&nodes) == 1)
		return (s32)cursor__u32(&nodes);
	cursor__u64(&cursor); /* the version */

	u64 block_size = cursor__u64(&cursor), block = address / MAX(block_size, 1);

	for (u64 left = cursor__u64(&cursor); address && left && !cursor.overrun; left--) {
		s32 node = (s32)cursor__u64(&cursor);

		cursor__u64(&cursor);

		u64 nr_bits = cursor__u64(&cursor);
		struct cursor words = cursor__part(&cursor, (nr_bits / 64 + (nr_bits % 64 > 0)) * sizeof(u64));

		cursor__array(&words, block / 64, sizeof(u64));
		if (cursor__u64(&words) >> block % 64 & 1)
			return node;
	}
	return -1;
}
