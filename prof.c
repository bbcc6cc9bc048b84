#include <errno.h>

#include "builtin.h"
#include "ui/completion/completion.h"
#include "ui/crash.h"
#include "ui/manual.h"
#include "ui/output.h"
#include "util/base/text.h"
#include "util/base/version.h"

static struct error *run_help(struct invocation *invocation);
static struct error *run_version(struct invocation *invocation);
static struct error *run_prof(struct invocation *invocation);

static struct error *run_complete(struct invocation *invocation);
static void add_pages(struct buffer *names);

static const struct command help_command = { "help", "Open the manual at a command or a topic, such as 'tasks'",
					     "[<command>|<topic>]", run_help, .add_operands = add_pages };
static const struct command version_command = { "version", "Show prof's version", NULL, run_version };
static const struct command complete_command = { "complete", "Complete the last word of a command line, for a shell",
						 "-- <word>...", run_complete };

static const struct command *const commands[] = {
	&top_command,	   &record_command,	  &report_command,
	&annotate_command, &flamegraph_command,	  &export_command,
	&script_command,   &diff_command,	  &sched_command,
	&stat_command,	   &list_command,	  &doctor_command,
	&evlist_command,   &buildid_list_command, &help_command,
	&version_command,  &complete_command,	  NULL,
};

static const struct command prof_command = { "prof", "A Linux profiler with perf's commands and file format",
					     "<command> [<arguments>]", run_prof, commands };

static struct error *run_version(struct invocation *invocation)
{
	static const char version[] = "prof version " PROF_VERSION "\n";

	TRY(command__parse(invocation, (struct option[]){ OPTION_END }, NO_OPERANDS));
	return output__write(version, strlen(version));
}

static void add_pages(struct buffer *names)
{
	for (const struct command *const *command = commands; *command; command++)
		buffer__format(names, "%s ", (*command)->name);
	buffer__add_text(names, MANUAL_TOPICS);
}

typedef VECTOR(char *) word_list;

static void add_operands(const struct invocation *invocation, word_list *words)
{
	for (char **word = invocation->arguments; *word; word++)
		vector__push(words, *word);
}

static struct error *start_again(struct invocation *invocation, word_list *words, const struct completion *completion)
{
	vector__push(words, NULL);
	*invocation = (struct invocation){
		.arguments = words->items, .name = "prof", .command = &prof_command, .completion = completion
	};
	return run_prof(invocation);
}

/* Without a page to open, "prof help a b" is "prof a b -h". */
static struct error *run_help(struct invocation *invocation)
{
	static char help_option[] = "-h";
	AUTO_FREE word_list words = { 0 };

	TRY(command__parse(invocation, (struct option[]){ OPTION_END }, OPERANDS_MIXED));
	if (invocation->arguments[0])
		TRY(manual__open(invocation->arguments[0]));
	add_operands(invocation, &words);
	vector__push(&words, help_option);
	return start_again(invocation, &words, NULL);
}

static struct error *run_complete(struct invocation *invocation)
{
	AUTO_FREE word_list words = { 0 };

	TRY(command__parse(invocation, (struct option[]){ OPTION_END }, OPERANDS_LAST));
	add_operands(invocation, &words);

	struct completion completion = { .word = words.count ? words.items[--words.count] : "" };
	size_t length = strcspn(completion.word, "=");
	AUTO_FREE char *option = memory__string(completion.word, length);

	if (text__starts_with(option, "--") && completion.word[length]) {
		vector__push(&words, option);
		completion.value_start = length + 1;
	}
	output__set_quiet(true);
	return start_again(invocation, &words, &completion);
}

static struct error *run_prof(struct invocation *invocation)
{
	bool wants_version = false, forbids_pager = false;
	const struct option options[] = {
		OPTION_CALL('v', "version", NULL, option__set_flag, &wants_version, "show prof's version"),
		OPTION_CALL(0, "no-pager", NULL, option__set_flag, &forbids_pager,
			    "do not page long output on a terminal"),
		OPTION_END,
	};

	TRY(command__parse(invocation, options, OPERANDS_LAST));
	if (forbids_pager)
		output__forbid_pager();
	return wants_version ? run_version(invocation) : command__dispatch(invocation, commands, false);
}

static int report_failure(const struct invocation *invocation, const struct error *error)
{
	AUTO_FREE char *prefix = memory__format("%s: ", invocation->name);
	AUTO_FREE char *hint = memory__format("See '%s -h'.", invocation->name);

	output__message(prefix, error->message);
	if (error->quotation) {
		AUTO_BUFFER(mark);

		text__add_printable(&mark, error->quotation, MIN(error->column, strlen(error->quotation)));
		memset(buffer__room(&mark, 1) - mark.count, ' ', mark.count);
		buffer__add_char(&mark, '^');
		output__message("    ", error->quotation);
		output__message("    ", buffer__text(&mark));
	}
	if (!error->is_usage)
		return EXIT_FAILURE;
	output__message("", hint);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	if (argc && text__equal(argv[0], CRASH_WAITER_NAME))
		return crash__wait_for_child(argv + 1);

	/* Parsing reorders the arguments, and a recording stores them as they were typed. */
	AUTO_FREE char **arguments = memcpy(NEW_ARRAY(char *, (size_t)argc + 2), argv, (size_t)argc * sizeof(*argv));
	struct invocation invocation = {
		.command_line = argv, .arguments = arguments + 1, .name = "prof", .command = &prof_command
	};

	output__init();
	crash__install_handler();
	struct error *error = run_prof(&invocation);

	output__finish();
	/* A reader that has gone, as `head` does, is no failure. */
	if (error && error->code != EPIPE)
		invocation.status = report_failure(&invocation, error);
	error__free(error);
	return invocation.status;
}
