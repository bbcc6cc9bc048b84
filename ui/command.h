/* Subcommands: finding one by name, parsing its options, and its help. */
#pragma once

#include "util/base/options.h"

#define EXIT_USAGE 2

struct invocation {
	char **command_line; /* the whole of it, as typed */
	char **arguments;    /* those not yet parsed */
	char name[64];	     /* "prof sched latency" */
	const struct command *command;
	const void *inherited;		     /* what an outer command has parsed */
	const struct completion *completion; /* if set, the command only says what may be typed next */
	int status;			     /* to exit with, if there is no error */
};

struct command {
	const char *name, *summary;
	const char *operands; /* for the usage line */
	struct error *(*run)(struct invocation *invocation);
	const struct command *const *subcommands;   /* NULL-terminated, or NULL */
	void (*add_operands)(struct buffer *names); /* to complete, or NULL */
};

enum operands {
	NO_OPERANDS,
	OPERANDS_LAST,	/* the first one ends the options, as a command to run does */
	OPERANDS_MIXED, /* options may follow them */
};

/* Given -h, it shows the help and exits. So it does after showing completions. */
MUST_CHECK struct error *command__parse(struct invocation *invocation, const struct option *options,
					enum operands operands);

/* Runs the subcommand that the next argument names, or with `allow_prefix` begins with three letters of. */
MUST_CHECK struct error *command__dispatch(struct invocation *invocation, const struct command *const *commands,
					   bool allow_prefix);

/* For an operand that should be a command or a name. Accepts NULL. */
MUST_CHECK struct error *command__check_not_a_recording(const char *word);

option_setter command__choose_text;

/* The pointer is to an enum choice, of whether to be interactive. */
#define INTERFACE_OPTIONS(pointer)                                                                                     \
	OPTION_CALL(0, "stdio", NULL, command__choose_text, pointer, "print text"),                                    \
		OPTION_CALL(0, "tui", NULL, option__set_choice, pointer, "be interactive (the default on a terminal)")
#define OPTION_MAX_STACK(pointer)                                                                                      \
	OPTION_U32(0, "max-stack", "n", pointer, 0, UINT32_MAX, "use at most n frames of a call chain (default: all)")
#define OPTION_QUIET(pointer, help) OPTION_FLAG('q', "quiet", pointer, help)

struct source_options {
	enum choice inlines;
	bool shows_full_paths;
};

#define OPTION_INLINE(options)                                                                                         \
	OPTION_CHOICE(0, "inline", &(options)->inlines,                                                                \
		      "show inlined functions as frames of a call chain (the default; --no-inline does not)")
#define OPTION_FULL_PATHS(options)                                                                                     \
	OPTION_FLAG(0, "full-source-path", &(options)->shows_full_paths, "show the whole path of a source file")
#define SOURCE_OPTIONS(options) OPTION_INLINE(options), OPTION_FULL_PATHS(options)
