/*
 * Command lines as perf parses them: bundled short flags, --name=value, --no-name, unique prefixes and "--".
 * A command describes its options in one table, which also makes its help.
 */
#pragma once

#include "util/base/buffer.h"
#include "util/base/error.h"

struct option;

/* `argument` is NULL for an option that takes none or whose optional one was left out. */
typedef struct error *option_setter(const struct option *option, const char *argument, bool negated);

struct option {
	char letter;
	const char *name;
	const char *argument; /* its name in the help; NULL if the option takes none */
	const char *help;
	option_setter *set;
	void *value;
	u64 min, max;
	bool is_negatable;
	bool argument_is_optional;
	bool argument_is_attached; /* an optional one is never the next word */
	/* The valid arguments, with commas or spaces between. Only those of the first are added to the help. */
	void (*add_choices)(struct buffer *names);
	void (*add_completions)(struct buffer *names);
	const char *completions;
};

/* A flag whose default depends on other things. */
enum choice {
	CHOICE_UNSET,
	CHOICE_YES,
	CHOICE_NO
};

option_setter option__set_choice, option__set_flag, option__set_string, option__add_to_list, option__set_u32,
	option__set_u64;

#define OPTION_TARGET(type, pointer) _Generic((pointer), type : (pointer))

#define OPTION_FLAG(letter_, name_, pointer, help_)                                                                    \
	{                                                                                                              \
		.letter = (letter_), .name = (name_), .help = (help_), .set = option__set_flag,                        \
		.value = OPTION_TARGET(bool *, pointer), .is_negatable = true                                          \
	}
#define OPTION_CALL(letter_, name_, argument_, setter, pointer, help_, ...)                                            \
	{                                                                                                              \
		.letter = (letter_), .name = (name_), .argument = (argument_), .help = (help_), .set = (setter),       \
		.value = (pointer), __VA_ARGS__                                                                        \
	}
#define OPTION_CHOICE(letter, name, pointer, help)                                                                     \
	OPTION_CALL(letter, name, NULL, option__set_choice, OPTION_TARGET(enum choice *, pointer), help,               \
		    .is_negatable = true)
#define OPTION_STRING(letter, name, argument, pointer, help, ...)                                                      \
	OPTION_CALL(letter, name, argument, option__set_string, OPTION_TARGET(const char **, pointer), help,           \
		    __VA_ARGS__)
/* Repeated uses are joined with commas, in a string that the caller frees. */
#define OPTION_LIST(letter, name, argument, pointer, help, ...)                                                        \
	OPTION_CALL(letter, name, argument, option__add_to_list, OPTION_TARGET(char **, pointer), help, __VA_ARGS__)
#define OPTION_U32(letter, name, argument, pointer, low, high, help)                                                   \
	OPTION_CALL(letter, name, argument, option__set_u32, OPTION_TARGET(u32 *, pointer), help, .min = (low),        \
		    .max = (high))
#define OPTION_U64(letter, name, argument, pointer, low, high, help)                                                   \
	OPTION_CALL(letter, name, argument, option__set_u64, OPTION_TARGET(u64 *, pointer), help, .min = (low),        \
		    .max = (high))
#define OPTION_END                                                                                                     \
	{                                                                                                              \
		0                                                                                                      \
	}

/*
 * Parses the options at the front of the NULL-terminated `*arguments`, and leaves it at the first word that is not one.
 * With `allow_mixed`, options may also follow other words, which are moved to the end. Stops at -h or --help.
 */
MUST_CHECK struct error *options__parse(const struct option *options, char ***arguments, bool allow_mixed,
					bool *wants_help);

/* For a setter: the place of the argument, in either case, among the option's `completions`. */
MUST_CHECK struct error *option__find_choice(const struct option *option, const char *argument, u32 *index);

/* The name, or its opposite: that of "x" is "no-x", and of "no-x" is "x". The caller frees it. */
char *option__spell(const struct option *option, bool negated);

/* How a command line ends that is still being typed. */
struct options_end {
	const struct option *awaited; /* whose value may come next, or NULL */
	bool is_past_options;
};

/* Passes over the options as options__parse does, but sets none and ignores mistakes. */
struct options_end options__skim(const struct option *options, char ***arguments, bool allow_mixed);

void options__add_help(const struct option *options, struct buffer *help);
