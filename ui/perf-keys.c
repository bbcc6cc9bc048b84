#include "ui/perf-keys.h"

#include <string.h>

/* Each list is in the order in which perf 6.12 tries it. */
/* clang-format off */
static const char *const common_keys[] = {
	"pid", "comm", "dso", "symbol", "parent", "cpu", "socket", "srcline", "srcfile", "local_weight", "weight",
	"transaction", "trace", "symbol_size", "dso_size", "cgroup", "cgroup_id", "ipc_null", "time", "code_page_size",
	"local_ins_lat", "ins_lat", "local_p_stage_cyc", "p_stage_cyc", "addr", "local_retire_lat", "retire_lat", "simd",
	"type", "typeoff", "symoff", "typecln", NULL,
};
static const char *const numeric_columns[] = {
	"overhead", "overhead_sys", "overhead_us", "overhead_guest_sys", "overhead_guest_us", "overhead_children",
	"sample", "period", "weight1", "weight2", "weight3", NULL,
};
static const char *const branch_and_memory_keys[] = {
	"dso_from", "dso_to", "symbol_from", "symbol_to", "mispredict", "abort", "in_tx", "cycles", "srcline_from",
	"srcline_to", "ipc_lbr", "addr_from", "addr_to",
	"symbol_daddr", "dso_daddr", "locked", "tlb", "mem", "snoop", "dcacheline", "symbol_iaddr", "phys_daddr",
	"data_page_size", "blocked", NULL,
};
/* clang-format on */

static const char *find_name(const char *const *names, const char *text, size_t compared_length)
{
	while (*names && strncasecmp(*names, text, compared_length) != 0)
		names++;
	return *names;
}

const char *perf_keys__expand_name(const char *abbreviation, bool is_output_field)
{
	size_t length = strlen(abbreviation);
	/* "weight" is a key of its own, and not the start of "weight1". */
	const char *name = find_name(common_keys, abbreviation, length + 1);

	if (!name && is_output_field)
		name = find_name(numeric_columns, abbreviation, length);
	if (!name)
		name = find_name(common_keys, abbreviation, length);
	if (!name)
		name = find_name(numeric_columns, abbreviation, length);
	return name ? name : find_name(branch_and_memory_keys, abbreviation, length);
}
