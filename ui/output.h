/* Data goes to stdout and messages to stderr. Colour, the pager and progress are only for a terminal. */
#pragma once

#include "util/base/buffer.h"
#include "util/base/options.h"

/* Routes util/'s notices, progress and memory exhaustion here. */
void output__init(void);

/* Only notices of lost data get through. */
void output__set_quiet(bool is_quiet);

/* On a terminal, later output goes through $PERF_PAGER, $PAGER or less. */
void output__use_pager(void);
void output__forbid_pager(void);
/* 0 if no pager is running. Async-signal-safe. */
pid_t output__get_pager_pid(void);

/*
 * Sends the output to a file, or with "-" leaves it. The file takes its name at output__publish, so a failure leaves an
 * earlier one as it was. A recording is never replaced.
 */
MUST_CHECK struct error *output__redirect(const char *path);
MUST_CHECK struct error *output__publish(void);
/* Messages are held while something else draws on the terminal. `abandon` undoes that before a sudden exit; NULL ends
 * it. */
void output__lend_terminal(void (*abandon)(void));
bool output__is_terminal(void);
/* Whether to colour, if the user has not chosen. */
bool output__wants_color(void);

MUST_CHECK struct error *output__write(const void *bytes, size_t size);
/* Writes the buffer and empties it. */
MUST_CHECK struct error *output__flush(struct buffer *text);
/* The same, once enough has gathered. */
MUST_CHECK struct error *output__flush_some(struct buffer *text);

/*
 * When the reader has gone, as `head` does, a write fails with the code EPIPE, which ends the command without a
 * message. After this call the output is discarded instead: for a command that must still reach its verdict.
 */
void output__ignore_closed_reader(void);

/* Waits for the pager, and shows the messages that it would have hidden. */
void output__finish(void);

/* Restores the terminal and removes an unpublished output file. Async-signal-safe. */
void output__prepare_abrupt_exit(void);

/* One line on stderr. */
void output__message(const char *prefix, const char *text);
