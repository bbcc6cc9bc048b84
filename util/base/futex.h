/* Waiting on a word of memory within one process. */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/base/clock.h"

/* Sleeps if the word still holds `seen`. May return for no reason. */
static inline void futex__wait(_Atomic u32 *word, u32 seen)
{
	syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
}

/* The same, for at most `duration`. */
static inline void futex__wait_for(_Atomic u32 *word, u32 seen, u64 duration)
{
	struct timespec timeout = clock__timespec(duration);

	syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, &timeout, NULL, 0);
}

static inline void futex__wake_all(_Atomic u32 *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
