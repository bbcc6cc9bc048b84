#include "ui/stdio/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define USUAL_ROWS 24

void terminal__read_keys(struct terminal *terminal)
{
	if (!isatty(STDOUT_FILENO) || tcgetpgrp(STDIN_FILENO) != getpgrp() || tcgetattr(STDIN_FILENO, &terminal->saved))
		return;
	struct termios raw = terminal->saved;

	raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	raw.c_cc[VMIN] = 0;
	raw.c_cc[VTIME] = 0;
	terminal->reads_keys = !tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

void terminal__restore(struct terminal *terminal)
{
	if (terminal->reads_keys)
		tcsetattr(STDIN_FILENO, TCSAFLUSH, &terminal->saved);
	terminal->reads_keys = false;
}

char terminal__key(struct terminal *terminal)
{
	char key = 0;

	if (read(STDIN_FILENO, &key, 1) != 1)
		terminal__restore(terminal);
	return key;
}

size_t terminal__nr_rows(void)
{
	struct winsize size;

	return !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row ? size.ws_row : USUAL_ROWS;
}
