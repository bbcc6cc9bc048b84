/* A pool of threads that runs numbered tasks. The caller is worker 0, and the others start when first needed. */
#pragma once

#include "util/base/cleanup.h"
#include "util/base/types.h"

#define POOL_MAX_WORKERS 256

struct pool;
typedef void pool_task(void *context, size_t task, u32 worker);

/* 0 workers means one for each CPU that this process may use. */
struct pool *pool__new(u32 nr_workers);
void pool__free(struct pool *pool);
DEFINE_CLEANUP(pool)

u32 pool__size(const struct pool *pool);

/* Starts tasks 0 to nr_tasks - 1, in that order, and returns when all have ended. */
void pool__run(struct pool *pool, size_t nr_tasks, pool_task *task, void *context);

/*
 * An errand runs beside the caller and its later runs, on the first other worker that is free. Errands start in the
 * order in which they were sent, and must be finished before the pool is freed.
 */
typedef void pool_errand(void *context);
void pool__send(struct pool *pool, pool_errand *errand, void *context);
/* Runs those that nobody has started, and returns when all have ended. */
void pool__finish_errands(struct pool *pool);
