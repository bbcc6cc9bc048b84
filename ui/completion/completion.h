/* What the shells' completion scripts ask prof for: the words that may come next, from the option tables. */
#pragma once

#include "ui/command.h"

struct completion {
	const char *word;   /* as far as it has been typed */
	size_t value_start; /* in it, after "--name=" */
};

/* Prints a whole word on each line, with a tab and a description after it if there is one. */
MUST_CHECK struct error *completion__print(const struct completion *completion, const struct command *command,
					   const struct option *options, struct options_end end);
