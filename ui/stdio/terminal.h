/* Single key presses and the screen's size, for the text `top`. */
#pragma once

#include <termios.h>
#include <unistd.h>

#include "util/base/types.h"

#define TERMINAL_CLEAR "\033[H\033[2J"
#define TERMINAL_NO_WRAP "\033[?7l"
#define TERMINAL_WRAP "\033[?7h"

/* A zeroed one reads no keys. */
struct terminal {
	bool reads_keys;
	struct termios saved;
};

/* Only if stdin and stdout are both a terminal, and prof is in the foreground. */
void terminal__read_keys(struct terminal *terminal);
void terminal__restore(struct terminal *terminal);

static inline int terminal__input_fd(const struct terminal *terminal)
{
	return terminal->reads_keys ? STDIN_FILENO : -1;
}

/* A key that is waiting, or 0. After the end of the input, no more are read. */
char terminal__key(struct terminal *terminal);

size_t terminal__nr_rows(void);
