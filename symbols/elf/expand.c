#include "symbols/elf/expand.h"

#define ZLIB_CONST
#include <elf.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/memory.h"

enum {
	STEP = 64 << 10,
	/* Real files shrink by a factor of 3 to 10; tiny ones, being mostly padding, by more. */
	ALWAYS_ALLOWED = 16 << 20,
	LARGEST_RATIO = 64,
	LARGEST_IMAGE = 1 << 30,
	LARGEST_WINDOW = 129 << 20
};

enum progress {
	MORE,
	ENDED,
	BROKEN
};

/* Adds at most STEP bytes to `image`. */
typedef enum progress expand_step(void *stream, struct output *image);

static struct error *run(expand_step *step, void *stream, size_t input_size, struct output *image)
{
	size_t limit =
		MIN(MAX((uint64_t)input_size * LARGEST_RATIO, ALWAYS_ALLOWED), LARGEST_IMAGE);

	for (;;) {
		output_reserve(image, STEP);

		enum progress progress = step(stream, image);

		if (image->size >= SELFMAG && memcmp(image->bytes, ELFMAG, SELFMAG) != 0)
			return error_new("not an ELF file");
		if (image->size > limit)
			return error_new("expands past the limit of %zu MiB", limit >> 20);
		if (progress != MORE)
			return progress == ENDED ? NULL : error_new("damaged compressed data");
	}
}

static enum progress xz_step(void *context, struct output *image)
{
	lzma_stream *stream = context;

	stream->next_out = (uint8_t *)image->bytes + image->size;
	stream->avail_out = STEP;

	lzma_ret result = lzma_code(stream, LZMA_FINISH);

	if (result == LZMA_MEM_ERROR)
		memory_exhausted();
	image->size += STEP - stream->avail_out;
	return result == LZMA_OK ? MORE : result == LZMA_STREAM_END ? ENDED : BROKEN;
}

static struct error *expand_xz(const uint8_t *bytes, size_t size, struct output *image)
{
	AUTO(lzma_end) lzma_stream stream = { .next_in = bytes, .avail_in = size };

	if (lzma_stream_decoder(&stream, LARGEST_WINDOW, 0) != LZMA_OK)
		memory_exhausted();
	return run(xz_step, &stream, size, image);
}

struct zstd_stream {
	ZSTD_DCtx *decoder;
	ZSTD_inBuffer input;
};

static enum progress zstd_step(void *context, struct output *image)
{
	struct zstd_stream *stream = context;
	ZSTD_outBuffer room = { image->bytes + image->size, STEP, 0 };
	size_t result = ZSTD_decompressStream(stream->decoder, &room, &stream->input);

	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		memory_exhausted();
	image->size += room.pos;
	if (!result)
		return ENDED;
	return ZSTD_isError(result) || room.pos < STEP ? BROKEN : MORE;
}

static struct error *expand_zstd(const uint8_t *bytes, size_t size, struct output *image)
{
	struct zstd_stream stream = { ZSTD_createDCtx(), { bytes, size, 0 } };

	if (!stream.decoder)
		memory_exhausted();

	struct error *error = run(zstd_step, &stream, size, image);

	ZSTD_freeDCtx(stream.decoder);
	return error;
}

static enum progress gzip_step(void *context, struct output *image)
{
	z_stream *stream = context;

	stream->next_out = (uint8_t *)image->bytes + image->size;
	stream->avail_out = STEP;

	int result = inflate(stream, Z_NO_FLUSH);

	if (result == Z_MEM_ERROR)
		memory_exhausted();
	image->size += STEP - stream->avail_out;
	return result == Z_OK ? MORE : result == Z_STREAM_END ? ENDED : BROKEN;
}

static struct error *expand_gzip(const uint8_t *bytes, size_t size, struct output *image)
{
	z_stream stream = { .next_in = bytes, .avail_in = MIN(size, LARGEST_IMAGE) };

	if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK)
		memory_exhausted();

	struct error *error = run(gzip_step, &stream, size, image);

	inflateEnd(&stream);
	return error;
}

static const struct codec {
	const char *magic;
	struct error *(*expand)(const uint8_t *bytes, size_t size, struct output *image);
} codecs[] = {
	{ "\3757zXZ", expand_xz },
	{ "\x28\xb5\x2f\xfd", expand_zstd },
	{ "\x1f\x8b", expand_gzip },
};

static const struct codec *codec_of(const uint8_t *start)
{
	for (size_t i = 0; i < COUNT_OF(codecs); i++)
		if (!memcmp(start, codecs[i].magic, strlen(codecs[i].magic)))
			return &codecs[i];
	return NULL;
}

bool is_compressed(const uint8_t start[EXPAND_MAGIC_SIZE])
{
	return codec_of(start);
}

struct error *expand_elf(const uint8_t *bytes, size_t size, struct output *image)
{
	const struct codec *codec = size >= EXPAND_MAGIC_SIZE ? codec_of(bytes) : NULL;

	return codec ? codec->expand(bytes, size, image) : error_new("not an ELF file");
}
