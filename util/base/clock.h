/* Clocks, in nanoseconds. */
#pragma once

#include <time.h>

#include "util/base/types.h"

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

static inline u64 clock__to_nanoseconds(struct timespec time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_nsec;
}

static inline u64 clock__read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return clock__to_nanoseconds(now);
}

static inline u64 clock__now(void)
{
	return clock__read(CLOCK_MONOTONIC);
}

static inline struct timespec clock__timespec(u64 time)
{
	return (struct timespec){ .tv_sec = (time_t)(time / NSEC_PER_SEC), .tv_nsec = (long)(time % NSEC_PER_SEC) };
}

static inline double clock__milliseconds(u64 time)
{
	return (double)time / (double)NSEC_PER_MSEC;
}
