#include "util/capture/settings.h"

#include <ctype.h>
#include <time.h>

#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/capture/event-terms.h"

#define MAX_RING_BYTES (UINT64_C(1) << 30)

struct error *capture_settings__parse_ring_size(const struct option *option, const char *argument, bool negated)
{
	u64 page_size = (u64)getpagesize(), bytes, pages = 1;

	if (!text__to_size(argument, page_size, &bytes) || !bytes || bytes > MAX_RING_BYTES)
		return error__usage("'%s' is not a number of pages, or a size such as 512K, of up to 1G", argument);
	while (pages * page_size < bytes)
		pages *= 2;
	if (pages * page_size != bytes)
		notice__post(NOTICE_INFO, "rounding the ring buffer up to %" PRIu64 " pages", pages);
	*(u64 *)option->value = pages;
	return NULL;
}

/* Takes the next word of a list if it starts with a digit and is all letters and digits. */
static char *take_number(const char **text)
{
	size_t length = strcspn(*text, ",.%");

	if (!isdigit((u8) * *text) || ((*text)[length] && (*text)[length] != ','))
		return NULL;

	char *word = memory__string(*text, length);

	*text += length + strspn(*text + length, ", ");
	return word;
}

static struct error *parse_stack_bytes(const char *word, u32 *bytes)
{
	u64 count;

	if (!text__to_size(word, 1, &count) || !count || count > UINT16_MAX + 1)
		return error__usage("the size of the stack copy must be from 1 to %d bytes", MAX_STACK_BYTES);
	*bytes = (u32)MIN(ROUND_UP(count, sizeof(u64)), MAX_STACK_BYTES);
	return NULL;
}

struct error *call_graph_settings__take(struct call_graph_settings *settings, const char **text)
{
	AUTO_FREE char *mode = memory__string(*text, strcspn(*text, ", "));
	u64 count = 0;

	if (!text__equal(mode, "fp") && !text__equal(mode, "dwarf")) {
		settings->mode = settings->mode ? settings->mode : CALL_GRAPH_DWARF;
		return NULL;
	}
	settings->mode = text__equal(mode, "fp") ? CALL_GRAPH_FP : CALL_GRAPH_DWARF;
	settings->stack_bytes = 0;
	*text += strlen(mode) + strspn(*text + strlen(mode), ", ");

	AUTO_FREE char *number = take_number(text);

	if (number && settings->mode == CALL_GRAPH_DWARF)
		return parse_stack_bytes(number, &settings->stack_bytes);
	if (number && !text__to_u64(number, UINT16_MAX, &count))
		return error__usage("'%s' is not a number of frames", number);
	settings->max_frames = (u16)count;
	return NULL;
}

struct error *capture_settings__parse_call_graph(const struct option *option, const char *argument, bool negated)
{
	const char *rest = argument ? argument : "";

	TRY(call_graph_settings__take(option->value, &rest));
	return *rest ? error__usage("'%s' is not supported. Give dwarf[,BYTES] or fp[,FRAMES].", argument) : NULL;
}

struct error *capture_settings__add_events(const struct option *option, const char *argument, bool negated)
{
	struct capture_settings *settings = option->value;

	settings->last_events_start = settings->events ? strlen(settings->events) + 1 : 0;
	return option__add_to_list(&(struct option){ .value = &settings->events }, argument, negated);
}

struct error *capture_settings__add_filter(const struct option *option, const char *argument, bool negated)
{
	struct capture_settings *settings = option->value;

	if (!settings->events)
		return error__usage("it must follow the -e that it is for");
	vector__push(&settings->filters, (struct event_filter){ settings->last_events_start, strlen(settings->events),
								memory__copy_string(argument) });
	return NULL;
}

struct error *capture_settings__parse_branches(const struct option *option, const char *argument, bool negated)
{
	return branch_filter__parse(argument ? argument : "any", &((struct capture_settings *)option->value)->branches);
}

struct error *capture_settings__parse_clock(const struct option *option, const char *argument, bool negated)
{
	static const struct {
		const char *name, *alias;
		s32 id;
	} clocks[] = { { "monotonic", "mono", CLOCK_MONOTONIC },
		       { "monotonic_raw", "raw", CLOCK_MONOTONIC_RAW },
		       { "realtime", "real", CLOCK_REALTIME },
		       { "boottime", "boot", CLOCK_BOOTTIME },
		       { "tai", "tai", CLOCK_TAI } };
	struct capture_settings *settings = option->value;
	const char *name = argument + (strncasecmp(argument, "CLOCK_", strlen("CLOCK_")) ? 0 : strlen("CLOCK_"));
	u64 number = UINT64_MAX;

	settings->has_clock = true;
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		settings->clock = clocks[i].id;
		if (!strcasecmp(name, clocks[i].name) || !strcasecmp(name, clocks[i].alias) ||
		    (text__to_u64(name, INT32_MAX, &number) && number == (u64)clocks[i].id))
			return NULL;
	}
	return error__usage("'%s' is not one of monotonic, monotonic_raw, realtime, boottime and tai", argument);
}

struct error *capture_settings__parse_delay(const struct option *option, const char *argument, bool negated)
{
	struct capture_settings *settings = option->value;
	u64 delay = 0;

	if (!text__equal(argument, "-1") && !text__to_u64(argument, INT32_MAX, &delay))
		return error__usage("'%s' is neither a number of milliseconds nor -1", argument);
	settings->delay = *argument == '-' ? -1 : (s64)delay;
	return NULL;
}

void capture_settings__free(struct capture_settings *settings)
{
	for_each_item(filter, &settings->filters)
		free(filter->text);
	vector__free(&settings->filters);
	free(settings->cgroups);
	free(settings->events);
	free(settings->cpus);
	free(settings->pids);
	free(settings->tids);
}
