/* Work that the first of many threads to need it does, while the others wait. A zeroed one is not yet done. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "util/base/types.h"

struct once {
	atomic_bool is_done;
	pthread_mutex_t lock; /* zero is glibc's initial state */
};

/* Whether it falls to the caller, who must then call once__end. */
static inline bool once__begin(struct once *once)
{
	if (atomic_load_explicit(&once->is_done, memory_order_acquire))
		return false;
	pthread_mutex_lock(&once->lock);
	if (!once->is_done)
		return true;
	pthread_mutex_unlock(&once->lock);
	return false;
}

static inline void once__end(struct once *once)
{
	once->is_done = true;
	pthread_mutex_unlock(&once->lock);
}
