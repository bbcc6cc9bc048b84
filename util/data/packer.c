#include "util/data/packer.h"

#include <zstd.h>

#include "util/event/record.h"

/* Fits a record even if it grows, and is what perf must be told to expect from one. */
#define PIECE_SIZE ((size_t)60 << 10)
#define METHOD_ZSTD 1

struct packer {
	ZSTD_CCtx *stream;
	u32 level;
	u64 nr_bytes_in, nr_bytes_out;
};

struct packer *packer__new(u32 level)
{
	struct packer *packer = NEW(struct packer);

	packer->stream = memory__checked(ZSTD_createCCtx());
	packer->level = level;
	ZSTD_CCtx_setParameter(packer->stream, ZSTD_c_compressionLevel, (int)level);
	return packer;
}

void packer__free(struct packer *packer)
{
	if (packer)
		ZSTD_freeCCtx(packer->stream);
	free(packer);
}

struct error *packer__add(struct packer *packer, const u8 *bytes, size_t size, struct buffer *out)
{
	for (size_t at = 0; at < size; at += PIECE_SIZE) {
		size_t start = record__begin(out, RECORD_COMPRESSED, 0), room = RECORD_MAX_SIZE - RECORD_HEADER_SIZE;
		ZSTD_inBuffer piece = { .src = bytes + at, .size = MIN(size - at, PIECE_SIZE) };
		ZSTD_outBuffer packed = { .dst = buffer__room(out, room), .size = room };
		size_t left = ZSTD_compressStream2(packer->stream, &packed, &piece, ZSTD_e_flush);

		if (left)
			return error__new("cannot compress the records: %s", ZSTD_getErrorName(left));
		out->count += packed.pos;
		record__end(out, start);
		packer->nr_bytes_in += piece.size;
		packer->nr_bytes_out += packed.pos;
	}
	return NULL;
}

void packer__describe(const struct packer *packer, struct buffer *out)
{
	buffer__add_u32(out, 0); /* the version */
	buffer__add_u32(out, METHOD_ZSTD);
	buffer__add_u32(out, packer->level);
	buffer__add_u32(out, (u32)(packer->nr_bytes_in / MAX(packer->nr_bytes_out, 1)));
	buffer__add_u32(out, 2 * PIECE_SIZE);
}
