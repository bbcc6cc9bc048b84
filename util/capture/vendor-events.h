/* The CPU makers' names for events, from libpfm4. It is slow to start, so it is loaded only when one is needed. */
#pragma once

#include "util/base/types.h"

/* libpfm4 has its own copy of the kernel's header, so the attributes cross over as numbers. */
struct vendor_event {
	u32 type;
	u64 config, config1, config2;
	bool excludes_user, excludes_kernel;
};

bool vendor_events__are_available(void);
/* Also true if libpfm4 loads but does not know this CPU. */
bool vendor_events__is_library_installed(void);
/* Returns NULL, or why not, which is "" for a name that is unknown. */
const char *vendor_events__find(const char *name, struct vendor_event *event);
/* Looks for `name`, which has no "PMU::" prefix, among the events of the PMU whose sysfs type is `pmu_type`. */
bool vendor_events__find_on_pmu(const char *name, u32 pmu_type, struct vendor_event *event);

typedef void vendor_event_visitor(void *context, const char *pmu, const char *name, const char *description);
void vendor_events__visit(vendor_event_visitor *visit, void *context);
