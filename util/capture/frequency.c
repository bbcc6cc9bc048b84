#include "util/capture/frequency.h"

#include <strings.h>

#include "util/base/notice.h"
#include "util/base/text.h"
#include "util/sys/kernel-files.h"

#define MAX_RATE_SYSCTL "perf_event_max_sample_rate"

struct error *frequency__max(u32 *hz)
{
	s64 value;

	TRY(sysctl__read_kernel(MAX_RATE_SYSCTL, &value));
	if (value < 1 || value > INT32_MAX)
		return error__new("kernel." MAX_RATE_SYSCTL " holds %" PRId64 ", which is not a rate", value);
	*hz = (u32)value;
	return NULL;
}

struct error *frequency__parse_option(const struct option *option, const char *argument, bool negated)
{
	struct sampling_rate *rate = option->value;

	rate->wants_max = strcasecmp(argument, "max") == 0;
	rate->frequency = 0;
	if (rate->wants_max || (text__to_u64(argument, UINT64_MAX, &rate->frequency) && rate->frequency))
		return NULL;
	return error__usage("'%s' is not a frequency: give a whole number of samples a second, from 1, or 'max'",
			    argument);
}

struct error *frequency__choose(const struct sampling_rate *rate, u64 *hz)
{
	u32 max = 0;

	if (rate->period && (rate->frequency || rate->wants_max))
		return error__usage("-F and -c cannot be used together: give a frequency or a period");
	*hz = rate->period ? 0 : rate->frequency ? rate->frequency : FREQUENCY_DEFAULT;
	if (rate->wants_max) {
		TRY(error__advise(frequency__max(&max), "Give -F a number instead of 'max'."));
		notice__post(NOTICE_INFO, "Using a maximum frequency rate of %u Hz", max);
		*hz = max;
	}
	/* If the limit cannot be read, the kernel still enforces it. */
	if (rate->wants_max || !error__succeeded(frequency__max(&max)) || *hz <= max)
		return NULL;
	if (rate->is_strict)
		return error__new(
			"%" PRIu64
			" Hz is above the kernel's limit of %u Hz. Use -F max, or raise kernel." MAX_RATE_SYSCTL ".",
			*hz, max);
	notice__post(NOTICE_WARNING,
		     "%" PRIu64
		     " Hz is above the kernel's limit, so it is lowered to %u Hz. The limit is kernel." MAX_RATE_SYSCTL
		     ".",
		     *hz, max);
	*hz = max;
	return NULL;
}
