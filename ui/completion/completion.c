#include "ui/completion/completion.h"

#include "ui/output.h"
#include "util/base/text.h"

static void offer(const char *typed, const char *word, const char *description, struct buffer *out)
{
	if (!text__starts_with(word, typed))
		return;
	text__add_name(out, word);
	buffer__format(out, "%s%s\n", description ? "\t" : "", description ? description : "");
}

/* In a list, only the last item is completed. */
static void offer_names(const struct completion *completion, struct buffer *names, struct buffer *out)
{
	size_t kept = strlen(completion->word);

	while (kept > completion->value_start && !strchr(",{+", completion->word[kept - 1]))
		kept--;
	for_each_word(name, buffer__text(names), ", ") {
		AUTO_FREE char *word = memory__format("%.*s%s", (int)kept, completion->word, name);

		offer(completion->word, word, NULL, out);
	}
}

static void add_values(const struct option *option, struct buffer *names)
{
	if (option->add_choices)
		option->add_choices(names);
	if (option->add_completions)
		option->add_completions(names);
	if (option->completions)
		buffer__add_text(names, option->completions);
}

static void offer_options(const char *typed, const struct option *options, struct buffer *out)
{
	for (const struct option *option = options; option->set; option++) {
		AUTO_FREE char *name = option->name ? memory__format("--%s", option->name) : NULL;
		AUTO_FREE char *opposite = name && option->is_negatable ? option__spell(option, true) : NULL;
		AUTO_FREE char *negation = opposite ? memory__format("--%s", opposite) : NULL;

		if (option->letter)
			offer(typed, (char[]){ '-', option->letter, '\0' }, option->help, out);
		if (name)
			offer(typed, name, option->help, out);
		if (negation && text__starts_with(typed, "--no"))
			offer(typed, negation, NULL, out);
	}
}

struct error *completion__print(const struct completion *completion, const struct command *command,
				const struct option *options, struct options_end end)
{
	bool is_option = completion->word[completion->value_start] == '-';
	AUTO_BUFFER(names);
	AUTO_BUFFER(out);

	if (end.awaited && !(is_option && end.awaited->argument_is_optional))
		add_values(end.awaited, &names);
	else if (completion->word[0] == '-' && !end.is_past_options)
		offer_options(completion->word, options, &out);
	else if (command->add_operands)
		command->add_operands(&names);
	else
		for (const struct command *const *inner = command->subcommands; inner && *inner; inner++)
			offer(completion->word, (*inner)->name, (*inner)->summary, &out);
	offer_names(completion, &names, &out);
	return output__flush(&out);
}
