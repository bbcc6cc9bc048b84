#include "util/machine/idle-loop.h"

#include "util/base/text.h"

/* Prefixes, so that they also match a driver's variants and the compiler's clones, such as "do_idle.isra.0". */
static const char *const idle_function_prefixes[] = {
	/* kernel/sched/idle.c and drivers/cpuidle */
	"cpu_startup_entry",
	"do_idle",
	"cpu_idle",
	"cpuidle_",
	"default_idle",
	"arch_cpu_idle",
	"poll_idle",
	"default_enter_idle",
	"ct_idle_",
	/* x86 */
	"intel_idle",
	"mwait_idle",
	"acpi_idle_",
	"acpi_processor_ffh_cstate_enter",
	"io_idle",
	"amd_e400_idle",
	/* Arm */
	"cpu_do_idle",
	"psci_enter_idle_state",
	"psci_cpu_suspend_enter",
	/* PowerPC and s390 */
	"ppc64_runlatch_off",
	"pseries_dedicated_idle_sleep",
	"snooze_loop",
	"dedicated_cede_loop",
	"shared_cede_loop",
	"psw_idle",
};

static bool is_idle_function(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(idle_function_prefixes); i++) {
		if (text__starts_with(name, idle_function_prefixes[i]))
			return true;
	}
	/* Each hypervisor has its own: native_safe_halt, pv_native_safe_halt, acpi_safe_halt, tdx_safe_halt. */
	return strstr(name, "_safe_halt") != NULL;
}

bool idle_loop__contains_address(struct idle_loop_cache *cache, struct machine *machine, u64 address)
{
	if (address != cache->address) {
		u64 function_start;
		const char *name = machine__find_kernel_function(machine, address, &function_start);

		*cache = (struct idle_loop_cache){ .address = address, .is_idle = name && is_idle_function(name) };
	}
	return cache->is_idle;
}
