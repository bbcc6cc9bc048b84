#include "util/capture/vendor-events.h"
#include "util/base/cleanup.h"
#include "util/base/memory.h"
#include <ctype.h>
#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

static struct {
	bool was_tried, is_installed, is_ready;
	typeof(pfm_get_os_event_encoding) *encode;
	typeof(pfm_strerror) *explain;
	typeof(pfm_get_pmu_info) *describe_pmu;
	typeof(pfm_get_event_next) *next_event;
	typeof(pfm_get_event_info) *describe_event;
	typeof(pfm_get_event_attr_info) *describe_attribute;
} library;

bool vendor_events__are_available(void)
{
	void *handle = library.was_tried ? NULL : dlopen("libpfm.so.4", RTLD_NOW);

	library.was_tried = true;
	if (!handle)
		return library.is_ready;

	typeof(pfm_initialize) *initialize = dlsym(handle, "pfm_initialize");

	library.is_installed = true;
	library.encode = dlsym(handle, "pfm_get_os_event_encoding");
	library.explain = dlsym(handle, "pfm_strerror");
	library.describe_pmu = dlsym(handle, "pfm_get_pmu_info");
	library.next_event = dlsym(handle, "pfm_get_event_next");
	library.describe_event = dlsym(handle, "pfm_get_event_info");
	library.describe_attribute = dlsym(handle, "pfm_get_event_attr_info");
	library.is_ready = initialize() == PFM_SUCCESS;
	return library.is_ready;
}

bool vendor_events__is_library_installed(void)
{
	return vendor_events__are_available() || library.is_installed;
}

/* It also knows the kernel's generic events, which are not the maker's. */
static bool is_vendors(pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return library.describe_pmu(id, pmu) == PFM_SUCCESS && pmu->is_present && pmu->type != PFM_PMU_TYPE_OS_GENERIC;
}

const char *vendor_events__find(const char *name, struct vendor_event *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t result = { .attr = &attr, .size = sizeof(result) };
	pfm_event_info_t info = { .size = sizeof(info) };
	pfm_pmu_info_t pmu;
	int code = vendor_events__are_available()
			   ? library.encode(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &result)
			   : PFM_ERR_NOTFOUND;

	if (code != PFM_SUCCESS)
		return code == PFM_ERR_NOTFOUND || code == PFM_ERR_ATTR ? "" : library.explain(code);
	if (library.describe_event(result.idx, PFM_OS_PERF_EVENT, &info) != PFM_SUCCESS || !is_vendors(info.pmu, &pmu))
		return "";
	*event = (struct vendor_event){ .type = attr.type,
					.config = attr.config,
					.config1 = attr.config1,
					.config2 = attr.config2,
					.excludes_user = attr.exclude_user,
					.excludes_kernel = attr.exclude_kernel };
	return NULL;
}

bool vendor_events__find_on_pmu(const char *name, u32 pmu_type, struct vendor_event *event)
{
	pfm_pmu_info_t pmu;

	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX && vendor_events__are_available(); id++) {
		AUTO_FREE char *full_name = is_vendors(id, &pmu) ? memory__format("%s::%s", pmu.name, name) : NULL;

		if (full_name && !vendor_events__find(full_name, event) && event->type == pmu_type)
			return true;
	}
	return false;
}

/* perf writes EVENT.MASK in small letters. */
static char *spell(const char *event, const char *mask)
{
	char *name = memory__format("%s%s%s", event, *mask ? "." : "", mask);

	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((u8)*letter);
	return name;
}

static void visit_event(const char *pmu, int index, vendor_event_visitor *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false;

	if (library.describe_event(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (library.describe_attribute(index, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;

		AUTO_FREE char *name = spell(event.name, mask.name);

		visit(context, pmu, name, mask.desc);
		has_masks = true;
	}

	AUTO_FREE char *name = spell(event.name, "");

	if (!has_masks)
		visit(context, pmu, name, event.desc);
}

void vendor_events__visit(vendor_event_visitor *visit, void *context)
{
	pfm_pmu_info_t pmu;

	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX && vendor_events__are_available(); id++) {
		for (int index = is_vendors(id, &pmu) ? pmu.first_event : -1; index >= 0;
		     index = library.next_event(index))
			visit_event(pmu.name, index, visit, context);
	}
}
