#include "ui/hist-options.h"

#include "util/base/clock.h"
#include "util/base/text.h"

void hist_options__free(struct hist_options *options)
{
	free(options->sort);
	free(options->fields);
	free(options->widths);
	filter_options__free(&options->filter);
}

struct error *hist_options__parse_percent(const struct option *option, const char *argument, bool negated)
{
	return text__to_percent(argument, option->value)
		       ? NULL
		       : error__usage("'%s' is not a percentage from 0 to 100", argument);
}

struct error *hist_options__parse_limit(const struct option *option, const char *argument, bool negated)
{
	struct hist_options *options = option->value;

	TRY(hist_options__parse_percent(&(struct option){ .value = &options->percent_limit }, argument, negated));
	options->graph.threshold = options->percent_limit;
	return NULL;
}

struct error *hist_options__parse_percentage(const struct option *option, const char *argument, bool negated)
{
	*(bool *)option->value = text__equal(argument, "relative");
	if (*(bool *)option->value || text__equal(argument, "absolute"))
		return NULL;
	return error__usage("'%s' is neither relative nor absolute", argument);
}

struct error *hist_options__parse_color(const struct option *option, const char *argument, bool negated)
{
	enum choice *choice = option->value;

	*choice = !argument || text__equal(argument, "always") ? CHOICE_YES
		  : text__equal(argument, "never")	       ? CHOICE_NO
							       : CHOICE_UNSET;
	if (*choice != CHOICE_UNSET || text__equal(argument, "auto"))
		return NULL;
	return error__usage("'%s' is not one of always, never and auto", argument);
}

struct error *hist_options__parse_quantum(const struct option *option, const char *argument, bool negated)
{
	if (text__to_duration(argument, 1, option->value) && *(u64 *)option->value)
		return NULL;
	return error__usage("'%s' is not a time such as 10ms", argument);
}

struct error *hist_options__parse_separator(const struct option *option, const char *argument, bool negated)
{
	if (!*argument || *argument == '.')
		return error__usage("the separator cannot be empty or '.', which stands in for it inside names");
	*(const char **)option->value = argument;
	return NULL;
}
