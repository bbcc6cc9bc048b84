#include "util/base/options.h"

#include <ctype.h>

#include "util/base/text.h"

#define HELP_COLUMN 26
#define HELP_WIDTH 100
#define NEGATION "no-"

typedef VECTOR(const struct option *) option_list;

struct parser {
	option_list options;
	char **next;
	bool wants_help, only_skims;
	struct options_end end;
};

struct error *option__set_flag(const struct option *option, const char *argument, bool negated)
{
	*(bool *)option->value = !negated;
	return NULL;
}

struct error *option__set_choice(const struct option *option, const char *argument, bool negated)
{
	*(enum choice *)option->value = negated ? CHOICE_NO : CHOICE_YES;
	return NULL;
}

struct error *option__set_string(const struct option *option, const char *argument, bool negated)
{
	*(const char **)option->value = argument;
	return NULL;
}

struct error *option__add_to_list(const struct option *option, const char *argument, bool negated)
{
	char **list = option->value;

	if (!argument[strspn(argument, ", ")])
		return error__usage("the list is empty");

	AUTO_FREE char *earlier = *list;

	*list = earlier ? memory__format("%s,%s", earlier, argument) : memory__copy_string(argument);
	return NULL;
}

static struct error *parse_number(const struct option *option, const char *argument, u64 *number)
{
	if (text__to_u64(argument, option->max, number) && *number >= option->min)
		return NULL;
	return error__usage("'%s' is not a whole number from %" PRIu64 " to %" PRIu64, argument, option->min,
			    option->max);
}

struct error *option__set_u32(const struct option *option, const char *argument, bool negated)
{
	u64 number;

	TRY(parse_number(option, argument, &number));
	*(u32 *)option->value = (u32)number;
	return NULL;
}

struct error *option__set_u64(const struct option *option, const char *argument, bool negated)
{
	return parse_number(option, argument, option->value);
}

struct error *option__find_choice(const struct option *option, const char *argument, u32 *index)
{
	AUTO_BUFFER(names);

	*index = 0;
	for_each_word(name, option->completions, " ") {
		if (!strcasecmp(name, argument))
			return NULL;
		buffer__format(&names, "%s%s", (*index)++ ? ", " : "", name);
	}
	return error__usage("'%s' is not one of %s", argument, buffer__text(&names));
}

static void list_options(const struct option *table, option_list *list)
{
	for (; table->set; table++)
		vector__push(list, table);
}

/* `attached` is what followed the letter or the '=' in the same word. */
static struct error *apply(struct parser *parser, const struct option *option, const char *typed, const char *attached,
			   bool negated)
{
	const char *argument = attached;

	if (!option->argument || negated) {
		if (attached)
			return error__usage("%s takes no value", typed);
	} else if (!attached) {
		parser->end.awaited = *parser->next || option->argument_is_attached ? NULL : option;
		if (*parser->next && !option->argument_is_attached &&
		    !(option->argument_is_optional && **parser->next == '-'))
			argument = *parser->next++;
		else if (!option->argument_is_optional)
			return error__usage("%s needs a value: %s", typed, option->argument);
	}
	return parser->only_skims ? NULL : error__prefix(option->set(option, argument, negated), "%s", typed);
}

static struct error *parse_letters(struct parser *parser, const char *word)
{
	for (const char *letter = word + 1; *letter && !parser->wants_help; letter++) {
		const char typed[] = { '-', *letter, '\0' };
		const struct option *found = NULL;

		for_each_item(option, &parser->options) {
			if (word[2] && word[3] && (*option)->name && text__equal((*option)->name, word + 1))
				return error__usage("%s needs two dashes: -%s", word, word);
			if ((*option)->letter == *letter && !found)
				found = *option;
		}
		if (!found && *letter == 'h')
			parser->wants_help = true;
		else if (!found)
			return error__usage("unknown option %s", typed);
		else if (found->argument)
			return apply(parser, found, typed, letter[1] ? letter + 1 : NULL, false);
		else
			TRY(apply(parser, found, typed, NULL, false));
	}
	return NULL;
}

char *option__spell(const struct option *option, bool negated)
{
	if (!negated)
		return memory__copy_string(option->name);
	if (text__starts_with(option->name, NEGATION))
		return memory__copy_string(option->name + strlen(NEGATION));
	return memory__format(NEGATION "%s", option->name);
}

static struct error *parse_name(struct parser *parser, const char *word)
{
	const char *equals = strchr(word, '='), *attached = equals ? equals + 1 : NULL;
	AUTO_FREE char *typed = memory__string(word, strcspn(word, "="));
	AUTO_BUFFER(candidates);
	const struct option *found = NULL;
	bool found_negated = false;
	size_t nr_found = 0;

	if (text__equal(typed, "--help")) {
		parser->wants_help = true;
		return NULL;
	}
	for_each_item(option, &parser->options) {
		for (int negated = 0; (*option)->name && negated <= (*option)->is_negatable; negated++) {
			AUTO_FREE char *name = option__spell(*option, negated);

			if (text__equal(name, typed + 2))
				return apply(parser, *option, typed, attached, negated);
			/* The "--source" that "--no-source" implies must be typed in full, so that it takes no other's
			 * short forms. */
			if (!typed[2] || !text__starts_with(name, typed + 2) ||
			    (negated && !text__starts_with(name, "no-")))
				continue;
			buffer__format(&candidates, "%s--%s", nr_found++ ? ", " : "", name);
			found = *option;
			found_negated = negated;
		}
	}
	if (nr_found > 1)
		return error__usage("%s is ambiguous: it could be %s", typed, buffer__text(&candidates));
	return found ? apply(parser, found, typed, attached, found_negated) : error__usage("unknown option %s", typed);
}

static struct error *parse_words(struct parser *parser, const struct option *options, bool allow_mixed)
{
	AUTO_VECTOR(char *) passed = { 0 };

	list_options(options, &parser->options);
	while (*parser->next && !parser->wants_help) {
		char *word = *parser->next;
		bool is_option = word[0] == '-' && word[1], is_end_mark = text__equal(word, "--");

		parser->end.is_past_options = is_end_mark || (!is_option && !allow_mixed);
		parser->next += is_option || allow_mixed;
		if (parser->end.is_past_options)
			break;
		if (!is_option) {
			vector__push(&passed, word);
			continue;
		}

		struct error *error = word[1] == '-' ? parse_name(parser, word) : parse_letters(parser, word);

		if (error && !parser->only_skims)
			return error;
		error__free(error);
	}
	while (passed.count)
		*--parser->next = passed.items[--passed.count];
	return NULL;
}

struct error *options__parse(const struct option *options, char ***arguments, bool allow_mixed, bool *wants_help)
{
	AUTO_FREE struct parser parser = { .next = *arguments };

	TRY(parse_words(&parser, options, allow_mixed));
	*arguments = parser.next;
	*wants_help = parser.wants_help;
	return NULL;
}

struct options_end options__skim(const struct option *options, char ***arguments, bool allow_mixed)
{
	AUTO_FREE struct parser parser = { .next = *arguments, .only_skims = true };

	error__free(parse_words(&parser, options, allow_mixed));
	*arguments = parser.next;
	return parser.end;
}

static int compare_for_help(const void *left, const void *right)
{
	const struct option *a = *(const struct option *const *)left, *b = *(const struct option *const *)right;

	if (!a->letter != !b->letter)
		return a->letter ? -1 : 1;
	if (!a->letter)
		return strcmp(a->name, b->name);
	return tolower(a->letter) != tolower(b->letter) ? tolower(a->letter) - tolower(b->letter)
							: b->letter - a->letter;
}

static void add_option_help(const struct option *option, struct buffer *help)
{
	size_t line = help->count;
	AUTO_BUFFER(text);

	if (option->letter)
		buffer__format(help, "    -%c%s", option->letter, option->name ? ", " : "");
	else
		buffer__pad(help, line, strlen("    -x, "));
	if (option->name)
		buffer__format(help, "--%s", option->name);
	if (option->argument)
		buffer__format(help,
			       option->argument_is_attached   ? "[=<%s>]"
			       : option->argument_is_optional ? " [<%s>]"
							      : " <%s>",
			       option->argument);
	buffer__add_text(&text, option->help);
	if (option->add_choices) {
		buffer__add_text(&text, ": ");
		option->add_choices(&text);
	}
	bool needs_new_line = help->count - line >= HELP_COLUMN - 1;

	for_each_word(word, buffer__text(&text), " ") {
		if (needs_new_line || help->count - line + strlen(word) >= HELP_WIDTH) {
			buffer__add_char(help, '\n');
			line = help->count;
			needs_new_line = false;
		}
		buffer__pad(help, line, HELP_COLUMN - 1);
		buffer__format(help, " %s", word);
	}
	buffer__add_char(help, '\n');
}

void options__add_help(const struct option *options, struct buffer *help)
{
	AUTO_FREE option_list list = { 0 };

	list_options(options, &list);
	if (list.count)
		qsort(list.items, list.count, sizeof(*list.items), compare_for_help);
	for_each_item(option, &list)
		add_option_help(*option, help);
}
