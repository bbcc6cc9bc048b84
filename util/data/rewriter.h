/*
 * A source that turns the less usual forms of a recording into the plain one, so that nothing after it knows of them:
 * the other byte order, zstd, the files of a directory, counter values in samples, and deferred call chains.
 */
#pragma once

#include "util/data/recording.h"
#include "util/event/source.h"

struct rewriter;

bool rewriter__is_needed(const struct recording *recording);

/* `directory` is a descriptor, in which data.0, data.1 ... follow `input`, or -1. */
struct rewriter *rewriter__new(struct source *input, const struct recording *recording, int directory);
void rewriter__free(struct rewriter *rewriter);

struct source *rewriter__source(struct rewriter *rewriter);
