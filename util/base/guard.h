/*
 * Attributes a crash or an infinite loop to the input file that the thread was reading. Such a failure is always fatal:
 * the heap may be corrupt and locks may be held. This module owns SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT and
 * SIGVTALRM.
 */
#pragma once

#include "util/base/cleanup.h"
#include "util/base/types.h"

/* A scope times out after one to two of these periods of its thread's CPU time, unless it enters another scope. */
#define GUARD_TIMEOUT_SECONDS 10

struct guard_scope {
	const char *library, *path;
	bool has_timeout;
	const struct guard_scope *outer;
};

/* Marks the rest of the block as reading the file `path` with `library`. Both strings must outlive the block. */
#define GUARD_SCOPE(library, path) GUARD_DECLARE_SCOPE(library, path, true)
/* The same, for work whose duration is proportional to the size of the input, such as decompression. */
#define GUARD_SCOPE_WITHOUT_TIMEOUT(library, path) GUARD_DECLARE_SCOPE(library, path, false)
#define GUARD_DECLARE_SCOPE(library, path, has_timeout)                                                                \
	CLEANUP(guard__leave_scope) struct guard_scope guard_scope_ = { library, path, has_timeout };                  \
	guard__enter_scope(&guard_scope_)

void guard__enter_scope(struct guard_scope *scope);
void guard__leave_scope(const struct guard_scope *scope);
/* Restarts the timeout of the current scope. For each iteration of a loop that is known to terminate. */
void guard__reset_timeout(void);

struct guard_failure {
	const char *cause;		 /* such as "SIGSEGV" */
	const struct guard_scope *scope; /* NULL if the thread was in no scope, or another process sent the signal */
	bool has_external_handler;	 /* a sanitizer handles the signal too */
};

/*
 * Installs the signal handlers. `handler` runs once, in the first thread that fails, and must be async-signal-safe. If
 * it returns, the signal gets the disposition that it had before.
 */
void guard__set_failure_handler(void (*handler)(const struct guard_failure *failure));
/* `handler` returns true if it has made `address` accessible after a SIGBUS. It must be async-signal-safe. */
void guard__set_bus_error_handler(bool (*handler)(void *address));
