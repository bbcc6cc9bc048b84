/* Variables that release what they hold when they go out of scope. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(cleanup__free)
#define AUTO_CLOSE CLEANUP(cleanup__close)

/* Defines name__cleanup, for a pointer that name__free releases. name__free accepts NULL. */
#define DEFINE_CLEANUP(name)                                                                                           \
	static inline void name##__cleanup(struct name **pointer)                                                      \
	{                                                                                                              \
		name##__free(*pointer);                                                                                \
	}

/* Moves a pointer out of a cleanup variable. */
#define TAKE(variable)                                                                                                 \
	({                                                                                                             \
		typeof(variable) taken_ = (variable);                                                                  \
		(variable) = NULL;                                                                                     \
		taken_;                                                                                                \
	})

static inline void cleanup__free(void *variable)
{
	free(*(void **)variable);
}

static inline void cleanup__close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Moves a descriptor out of an AUTO_CLOSE variable. */
static inline int cleanup__take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
