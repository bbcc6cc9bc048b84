/* Compresses records into perf's COMPRESSED records, which hold one zstd stream between them. */
#pragma once

#include "util/base/buffer.h"
#include "util/base/error.h"

#define PACKER_MAX_LEVEL 22

struct packer;

struct packer *packer__new(u32 level);
void packer__free(struct packer *packer);
/* Everything given so far can be decompressed from what has been added to `out`. */
MUST_CHECK struct error *packer__add(struct packer *packer, const u8 *bytes, size_t size, struct buffer *out);
/* The contents of FEATURE_COMPRESSED. */
void packer__describe(const struct packer *packer, struct buffer *out);
