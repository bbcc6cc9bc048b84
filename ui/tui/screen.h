/* The terminal, through ncursesw. A process has one. However the process ends or stops, it is left as it was found. */
#pragma once

#include "util/base/error.h"

/* A key is a character, or one of these. */
enum {
	PRESS_NONE = 0,
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_ERASE = 127,
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_REDRAW,	 /* the screen has changed its size, or come back */
	PRESS_INTERRUPT, /* a signal says to stop, or the terminal has gone */
};

enum style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_BOLD,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_FAINT,
	STYLE_SELECTED,
	STYLE_USER,
	STYLE_KERNEL,
	STYLE_INLINED,
	STYLE_JIT,
	STYLE_COMMAND
};

enum stroke {
	STROKE_VERTICAL,
	STROKE_HORIZONTAL,
	STROKE_TOP,
	STROKE_BOTTOM
};

/* Writes along one line, and drops what does not fit before `limit`. */
struct pen {
	int y, x, limit;
	bool is_selected; /* everything is then in STYLE_SELECTED */
};

/* Whether the output is a terminal that can do it, and keys can be read. */
bool screen__is_possible(void);
/* Call after any command has been forked, for it blocks signals. Messages are held until screen__close. */
MUST_CHECK struct error *screen__open(void);
void screen__close(void);
/* For when a live capture, which was reading the signals that stop it, has ended. */
void screen__take_stop_signals(void);
/* Readable when screen__next_key has something. */
int screen__input_fd(void);
/* PRESS_NONE if there is none. */
int screen__next_key(void);

int screen__width(void);
int screen__height(void);
void screen__clear(void);
void screen__show(void);
struct pen screen__pen(int y);
/* The columns that printable UTF-8 takes. */
size_t screen__measure(const char *text);
void pen__write(struct pen *pen, const char *text, enum style style);
void pen__stroke(struct pen *pen, enum stroke stroke);
/* Spaces, up to column `x`. */
void pen__fill(struct pen *pen, int x, enum style style);
