/* The subcommands. Each builtin-*.c holds one's options and wiring. */
#pragma once

#include "ui/command.h"

extern const struct command annotate_command, buildid_list_command, export_command, flamegraph_command, diff_command,
	evlist_command, record_command, report_command, sched_command, script_command, top_command, stat_command,
	list_command, doctor_command;

/* `record`, with these events besides those of -e, on the whole system. For `sched record`. */
MUST_CHECK struct error *record__run(struct invocation *invocation, const char *system_wide_events);
/* `script`, which `sched script` is too. */
MUST_CHECK struct error *script__parse_and_run(struct invocation *invocation);
