/* The kernel's performance monitoring units, as sysfs describes them. */
#pragma once

#include "util/base/id-set.h"

struct pmu {
	char *name;
	u32 type;
	bool is_core;	/* it counts the generic hardware events. A hybrid machine has several */
	bool is_uncore; /* it counts for no task, and is read on a few CPUs */
	id_set cpus;	/* empty for all */
};

typedef VECTOR(struct pmu) pmu_list;

/* By name, with the cores first, in the order of their CPUs. */
void pmu_list__read(pmu_list *pmus);
void pmu_list__free(pmu_list *pmus);

/* "imc" stands for uncore_imc_0 and its like, and a pattern may hold wildcards. */
bool pmu__matches(const struct pmu *pmu, const char *pattern);

/* The trimmed text of FOLDER/NAME with SUFFIX, such as format/umask, for the caller to free. NULL if there is none. */
char *pmu__read(const struct pmu *pmu, const char *folder, const char *name, const char *suffix);

typedef void pmu_name_visitor(void *context, const char *name);
/* The names in "events" or "format". */
void pmu__visit(const struct pmu *pmu, const char *folder, pmu_name_visitor *visit, void *context);
