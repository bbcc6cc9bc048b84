#include "ui/command.h"

#include <stdio.h>

#include "ui/completion/completion.h"
#include "ui/output.h"
#include "util/base/text.h"
#include "util/data/reader.h"

#define MAX_TYPOS 2

static struct error *show_help(const struct invocation *invocation, const struct option *options)
{
	const struct command *command = invocation->command;
	AUTO_BUFFER(help);

	buffer__format(&help, "\n Usage: %s [<options>]%s%s\n\n %s.\n\n", invocation->name,
		       command->operands ? " " : "", command->operands ? command->operands : "", command->summary);
	for (const struct command *const *inner = command->subcommands; inner && *inner; inner++)
		buffer__format(&help, "    %-14s%s\n%s", (*inner)->name, (*inner)->summary, inner[1] ? "" : "\n");
	options__add_help(options, &help);
	if (command->subcommands)
		buffer__format(
			&help,
			"\n For a command's options, use '%s <command> -h'. For its manual, use 'prof help <command>'.\n",
			invocation->name);
	buffer__add_char(&help, '\n');
	return output__flush(&help);
}

struct error *command__parse(struct invocation *invocation, const struct option *options, enum operands operands)
{
	bool wants_help;

	if (invocation->completion) {
		struct options_end end = options__skim(options, &invocation->arguments, operands != OPERANDS_LAST);

		if (invocation->command->subcommands && invocation->arguments[0])
			return NULL;
		TRY(completion__print(invocation->completion, invocation->command, options, end));
		exit(EXIT_SUCCESS);
	}
	TRY(options__parse(options, &invocation->arguments, operands != OPERANDS_LAST, &wants_help));
	if (wants_help) {
		TRY(show_help(invocation, options));
		exit(EXIT_SUCCESS);
	}
	if (operands == NO_OPERANDS && invocation->arguments[0])
		return error__usage("unexpected argument '%s'%s", invocation->arguments[0],
				    access(invocation->arguments[0], F_OK) ? "" : ". To read a recording, use -i.");
	return NULL;
}

static struct error *unknown_command(const struct invocation *invocation, const struct command *const *commands)
{
	const char *typed = invocation->arguments[0], *nearest = NULL;
	size_t least = MAX_TYPOS + 1;
	AUTO_BUFFER(names);

	for (; *commands; commands++) {
		size_t distance = !typed ? least
				  : *typed && text__starts_with((*commands)->name, typed)
					  ? 1
					  : text__distance(typed, (*commands)->name);

		buffer__format(&names, "%s%s", names.count ? ", " : "", (*commands)->name);
		if (distance < least) {
			least = distance;
			nearest = (*commands)->name;
		}
	}
	if (nearest)
		return error__usage("'%s' is not a command. Did you mean '%s'?", typed, nearest);
	if (typed)
		return error__usage(
			"'%s' is not a command. The commands are: %s. 'prof help perf' lists what only perf has.",
			typed, buffer__text(&names));
	return error__usage("name a command: %s", buffer__text(&names));
}

struct error *command__dispatch(struct invocation *invocation, const struct command *const *commands, bool allow_prefix)
{
	const char *typed = invocation->arguments[0];

	for (const struct command *const *command = commands; typed && *command; command++) {
		size_t length = strlen(invocation->name);

		if (allow_prefix && strlen(typed) >= strlen("rec") ? !text__starts_with((*command)->name, typed)
								   : !text__equal((*command)->name, typed))
			continue;
		snprintf(invocation->name + length, sizeof(invocation->name) - length, " %s", (*command)->name);
		invocation->command = *command;
		invocation->arguments++;
		return (*command)->run(invocation);
	}
	return unknown_command(invocation, commands);
}

struct error *command__check_not_a_recording(const char *word)
{
	return word && data_reader__is_recording(word)
		       ? error__usage("unexpected argument '%s'. To read a recording, use -i.", word)
		       : NULL;
}

struct error *command__choose_text(const struct option *option, const char *argument, bool negated)
{
	return option__set_choice(option, argument, true);
}
