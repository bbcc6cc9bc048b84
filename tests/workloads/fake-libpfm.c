// Stands in for libpfm.so.4 on a hybrid CPU. As there, a name without a "PMU::" prefix finds only the first PMU's
// event.
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

static const struct {
	const char *pmu, *name;
	unsigned int type, config;
} events[] = {
	{ "adl_glc", "adl_glc::inst_retired.any", 4, 0xc0 },
	{ "adl_grt", "adl_grt::inst_retired.any", 10, 0xc1 },
};

#define NR_EVENTS (int)(sizeof(events) / sizeof(*events))

pfm_err_t pfm_initialize(void)
{
	return PFM_SUCCESS;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
pfm_err_t pfm_get_pmu_info(pfm_pmu_t id, pfm_pmu_info_t *info)
{
	if (id < 1 || (int)id > NR_EVENTS)
		return PFM_ERR_NOTSUPP;
	*info = (pfm_pmu_info_t){ .name = events[id - 1].pmu, .type = PFM_PMU_TYPE_CORE, .is_present = 1 };
	return PFM_SUCCESS;
}

pfm_err_t pfm_get_event_info(int index, pfm_os_t os, pfm_event_info_t *info)
{
	info->pmu = (pfm_pmu_t)(index + 1);
	return PFM_SUCCESS;
}

pfm_err_t pfm_get_os_event_encoding(const char *name, int privilege_levels, pfm_os_t os, void *argument)
{
	pfm_perf_encode_arg_t *result = argument;

	for (int i = 0; i < NR_EVENTS; i++) {
		if (strcmp(name, events[i].name) != 0 && strcmp(name, strrchr(events[i].name, ':') + 1) != 0)
			continue;
		result->idx = i;
		result->attr->type = events[i].type;
		result->attr->config = events[i].config;
		return PFM_SUCCESS;
	}
	return PFM_ERR_NOTFOUND;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
