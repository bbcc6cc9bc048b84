/*
 * Copies what the rings hold, less the part of each stack that the kernel did not fill. Where the CPUs are on several
 * NUMA nodes, a thread on each node empties that node's rings into memory of its own.
 */
#pragma once

#include "util/capture/capture.h"

struct drainers;

struct drainers *drainers__new(struct capture *capture);
void drainers__free(struct drainers *drainers);
DEFINE_CLEANUP(drainers)

bool drainers__are_several(const struct drainers *drainers);
/* Empties every ring once. One thread at a time may call it. `drops_stacks` keeps the samples without their stack
 * dumps. */
void drainers__run(struct drainers *drainers, bool drops_stacks, struct buffer *out);
