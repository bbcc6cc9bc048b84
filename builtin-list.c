#include "builtin.h"
#include "ui/output.h"
#include "ui/stdio/event-list.h"

static struct error *run(struct invocation *invocation)
{
	struct event_list_options list = { .describes = true };
	bool is_json = false;
	const struct option options[] = {
		OPTION_FLAG('d', "desc", &list.describes,
			    "describe the CPU maker's events (the default; --no-desc does not)"),
		OPTION_FLAG(0, "details", &list.shows_terms, "show the terms that a PMU's event stands for"),
		OPTION_FLAG(0, "raw-dump", &list.is_raw, "only the names, on one line"),
		OPTION_FLAG('j', "json", &is_json, "the same as --format json"),
		OPTION_FORMAT(&list.format),
		OPTION_END,
	};

	TRY(command__parse(invocation, options, OPERANDS_MIXED));
	list.filters = invocation->arguments;
	list.format = is_json ? FORMAT_JSON : list.format;
	output__use_pager();
	return event_list__print(&list);
}

const struct command list_command = { "list", "List the events that this machine has",
				      "[hw|sw|cache|pmu|vendor|tracepoint|tool|<pattern>...]", run };
