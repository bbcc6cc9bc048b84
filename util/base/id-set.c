#include "util/base/id-set.h"

#include "util/base/text.h"

#define SEPARATORS ", \t\n"

void id_set__add(id_set *set, s32 id)
{
	if (!id_set__has(set, id))
		vector__splice(set, PARTITION_POINT(set->count, at, set->items[at] < id), 0, &id, 1);
}

struct error *id_set__parse_cpus(id_set *set, const char *list)
{
	for_each_word(word, list, SEPARATORS) {
		char *rest = word;
		const char *from = strsep(&rest, "-");
		u64 first, last;

		if (!text__to_u64(from, MAX_CPUS - 1, &first) ||
		    !text__to_u64(rest ? rest : from, MAX_CPUS - 1, &last) || last < first)
			return error__usage("'%s' is not a list of CPUs such as 0,2-5", list);
		for (u64 cpu = first; cpu <= last; cpu++)
			id_set__add(set, (s32)cpu);
	}
	return set->count ? NULL : error__usage("the list of CPUs is empty");
}

struct error *id_set__parse_tasks(id_set *set, const char *list)
{
	for_each_word(word, list, SEPARATORS) {
		u64 id;

		if (!text__to_u64(word, INT32_MAX, &id))
			return error__usage("'%s' is not a process or thread id", word);
		id_set__add(set, (s32)id);
	}
	return set->count ? NULL : error__usage("the list of ids is empty");
}
