#include "ui/tui/screen.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <wchar.h>

#include "ui/output.h"
#include "util/base/cleanup.h"
#include "util/base/text.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <limits.h>

#define ESCAPE_DELAY 25 /* milliseconds to wait for the rest of a key */

static struct {
	SCREEN *curses;
	FILE *keys;
	int keys_fd, signals, poller;
	sigset_t mask_before;
	struct termios modes;
	char farewell[256]; /* what undoes curses, for when it cannot be called */
	attr_t styles[STYLE_COMMAND + 1];
} screen;

static const int watched[] = { SIGWINCH, SIGTSTP, SIGINT, SIGTERM, SIGHUP };

/* The recording may be coming down stdin. */
static int open_keys(void)
{
	return isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open("/dev/tty", O_RDONLY | O_CLOEXEC);
}

bool screen__is_possible(void)
{
	const char *type = getenv("TERM");

	if (!output__is_terminal() || !type || !*type || text__equal(type, "dumb"))
		return false;

	AUTO_CLOSE int keys = open_keys();

	return keys >= 0 && tcgetpgrp(keys) == getpgrp();
}

static void abandon(void)
{
	if (!screen.curses)
		return;
	tcsetattr(screen.keys_fd, TCSANOW, &screen.modes);
	if (write(STDOUT_FILENO, screen.farewell, strlen(screen.farewell)) < 0)
		return;
}

static void die_tidily(int number)
{
	abandon(); // NOLINT(bugprone-signal-handler,cert-sig30-c): it only makes system calls
	signal(number, SIG_DFL);
	raise(number);
}

static void prepare_for_the_worst(void)
{
	static const char *const capabilities[] = { "sgr0", "rmkx", "cnorm", "rmcup" };
	struct sigaction before;

	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		const char *sequence = tigetstr(capabilities[i]);
		size_t length = strlen(screen.farewell);

		snprintf(screen.farewell + length, sizeof(screen.farewell) - length, "%.*s",
			 sequence ? (int)strcspn(sequence, "$") : 0, sequence ? sequence : "");
	}
	if (!sigaction(SIGQUIT, NULL, &before) && before.sa_handler == SIG_DFL)
		signal(SIGQUIT, die_tidily);
}

static void choose_styles(void)
{
	static const struct {
		short ink, paper;
		attr_t with_color, without;
	} styles[] = {
		[STYLE_PLAIN] = { -1, -1 },
		[STYLE_BAR] = { COLOR_WHITE, COLOR_BLUE, A_BOLD, A_REVERSE },
		[STYLE_BOLD] = { -1, -1, A_BOLD, A_BOLD },
		[STYLE_HOT] = { COLOR_RED, -1, 0, A_BOLD },
		[STYLE_WARM] = { COLOR_GREEN, -1 },
		[STYLE_FAINT] = { COLOR_CYAN, -1 },
		[STYLE_SELECTED] = { -1, -1, A_REVERSE, A_REVERSE },
		[STYLE_USER] = { COLOR_BLACK, COLOR_YELLOW },
		[STYLE_KERNEL] = { COLOR_BLACK, COLOR_CYAN, 0, A_BOLD },
		[STYLE_INLINED] = { COLOR_BLACK, COLOR_WHITE, 0, A_DIM },
		[STYLE_JIT] = { COLOR_BLACK, COLOR_GREEN, 0, A_UNDERLINE },
		[STYLE_COMMAND] = { COLOR_WHITE, COLOR_BLUE },
	};
	bool has_color = output__wants_color() && has_colors() && start_color() == OK && use_default_colors() == OK;

	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		if (has_color)
			init_pair((short)(i + 1), styles[i].ink, styles[i].paper);
		screen.styles[i] = has_color ? styles[i].with_color | (attr_t)COLOR_PAIR(i + 1) : styles[i].without;
	}
}

/* A live capture has blocked the signals that end it, and reads them itself. */
static struct error *watch_input(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigprocmask(SIG_BLOCK, NULL, &screen.mask_before);
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++) {
		if (!sigismember(&screen.mask_before, watched[i]))
			sigaddset(&signals, watched[i]);
	}
	sigprocmask(SIG_BLOCK, &signals, NULL);
	screen.signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	screen.poller = epoll_create1(EPOLL_CLOEXEC);
	if (epoll_ctl(screen.poller, EPOLL_CTL_ADD, screen.signals, &(struct epoll_event){ .events = EPOLLIN }) ||
	    epoll_ctl(screen.poller, EPOLL_CTL_ADD, screen.keys_fd, &(struct epoll_event){ .events = EPOLLIN }))
		return error__system(errno, "cannot watch the terminal");
	return NULL;
}

struct error *screen__open(void)
{
	setlocale(LC_CTYPE, "");
	screen.keys_fd = open_keys();
	screen.keys = fdopen(screen.keys_fd, "r");
	if (!screen.keys || tcgetattr(screen.keys_fd, &screen.modes))
		return error__system(errno, "cannot read keys from the terminal");
	screen.curses = newterm(NULL, stdout, screen.keys);
	if (!screen.curses)
		return error__new("the terminal '%s' is not known here. Set TERM to another, or use --stdio.",
				  getenv("TERM"));
	output__lend_terminal(abandon);
	prepare_for_the_worst();
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY);
	curs_set(0);
	choose_styles();
	return watch_input();
}

void screen__close(void)
{
	if (screen.curses) {
		endwin();
		delscreen(TAKE(screen.curses));
		output__lend_terminal(NULL);
		close(screen.signals);
		close(screen.poller);
		sigprocmask(SIG_SETMASK, &screen.mask_before, NULL);
	}
	if (screen.keys)
		fclose(TAKE(screen.keys));
}

void screen__take_stop_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		sigaddset(&signals, watched[i]);
	signalfd(screen.signals, &signals, 0);
}

int screen__input_fd(void)
{
	return screen.poller;
}

/* curses has a handler that gives the terminal back, stops the process, and takes the terminal again. */
static void suspend(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	raise(SIGTSTP);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

static int obey_signal(u32 number)
{
	struct winsize size;

	if (number != SIGWINCH && number != SIGTSTP)
		return PRESS_INTERRUPT;
	if (number == SIGTSTP)
		suspend();
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
	return PRESS_REDRAW;
}

int screen__next_key(void)
{
	static const int special[][2] = {
		{ KEY_UP, PRESS_UP },		{ KEY_DOWN, PRESS_DOWN },     { KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },	{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },	{ KEY_END, PRESS_END },	      { KEY_BTAB, PRESS_BACK_TAB },
		{ KEY_BACKSPACE, PRESS_ERASE }, { KEY_ENTER, PRESS_ENTER },   { KEY_F(1), 'h' },
	};
	struct pollfd terminal = { .fd = screen.keys_fd };
	struct signalfd_siginfo received;
	wint_t key;

	if (read(screen.signals, &received, sizeof(received)) == sizeof(received))
		return obey_signal(received.ssi_signo);

	int kind = get_wch(&key);

	if (kind == ERR)
		return poll(&terminal, 1, 0) > 0 ? PRESS_INTERRUPT : PRESS_NONE;
	for (size_t i = 0; kind == KEY_CODE_YES && i < ARRAY_SIZE(special); i++) {
		if (special[i][0] == (int)key)
			return special[i][1];
	}
	return kind == KEY_CODE_YES || !key ? PRESS_REDRAW : key == '\b' ? PRESS_ERASE : (int)key;
}

int screen__width(void)
{
	return COLS;
}

int screen__height(void)
{
	return LINES;
}

void screen__clear(void)
{
	erase();
}

void screen__show(void)
{
	refresh();
}

struct pen screen__pen(int y)
{
	return (struct pen){ .y = y, .limit = COLS };
}

/* What the user's locale cannot show is a question mark. */
static int next_character(const char **text, wchar_t *character)
{
	size_t length = text__character_length(*text, strnlen(*text, MB_LEN_MAX));
	int width = mbrtowc(character, *text, MAX(length, 1), &(mbstate_t){ 0 }) == length ? wcwidth(*character) : -1;

	*text += MAX(length, 1);
	if (width < 0)
		*character = '?';
	return width < 0 ? 1 : width;
}

size_t screen__measure(const char *text)
{
	size_t width = 0;

	for (wchar_t character; *text;)
		width += (size_t)next_character(&text, &character);
	return width;
}

static void take_up(const struct pen *pen, enum style style)
{
	attrset((int)screen.styles[pen->is_selected ? STYLE_SELECTED : style]);
	move(pen->y, pen->x);
}

void pen__write(struct pen *pen, const char *text, enum style style)
{
	take_up(pen, style);
	for (wchar_t character; *text && pen->x < pen->limit;) {
		int width = next_character(&text, &character);
		bool fits = pen->x + width <= pen->limit;

		addnwstr(fits ? &character : L" ", 1);
		pen->x += fits ? width : 1;
	}
}

void pen__stroke(struct pen *pen, enum stroke stroke)
{
	if (pen->x >= pen->limit)
		return;
	take_up(pen, STYLE_BOLD);
	addch(stroke == STROKE_VERTICAL	    ? ACS_VLINE
	      : stroke == STROKE_HORIZONTAL ? ACS_HLINE
	      : stroke == STROKE_TOP	    ? ACS_ULCORNER
					    : ACS_LLCORNER);
	pen->x++;
}

void pen__fill(struct pen *pen, int x, enum style style)
{
	take_up(pen, style);
	for (; pen->x < MIN(x, pen->limit); pen->x++)
		addch(' ');
}
