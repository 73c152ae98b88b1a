#include "base/gzip.h"

#include <endian.h>
#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.h"
#include "base/parallel.h"

enum {
	BLOCK_SIZE = 256 << 10,
	BLOCKS_FOR_EACH_JOB = 4,
	MOST_BLOCKS = 64,
	DEFAULT_MEMORY = 8
};

struct block {
	struct output plain, packed;
	uint32_t checksum;
};

struct gzip {
	unsigned jobs;
	void (*write)(void *context, const char *bytes, size_t size);
	void *context;
	struct block blocks[MOST_BLOCKS];
	size_t full_blocks;
	bool has_begun;
	uint32_t checksum, size; /* of all that has been written */
};

struct gzip *gzip_create(unsigned jobs,
			 void (*write)(void *context, const char *bytes, size_t size),
			 void *context)
{
	struct gzip *gzip = xcalloc(1, sizeof(*gzip));

	gzip->jobs = jobs;
	gzip->write = write;
	gzip->context = context;
	return gzip;
}

void gzip_destroy(struct gzip *gzip)
{
	for (size_t i = 0; gzip && i < MOST_BLOCKS; i++) {
		output_free(&gzip->blocks[i].plain);
		output_free(&gzip->blocks[i].packed);
	}
	free(gzip);
}

/* A full block ends at a byte's boundary, where the next can begin. A shorter one is the last. */
static void pack_block(void *context, size_t index, UNUSED unsigned worker)
{
	struct block *block = &((struct gzip *)context)->blocks[index];
	z_stream stream = { .next_in = (const Bytef *)output_string(&block->plain),
			    .avail_in = (uInt)block->plain.size };

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, DEFAULT_MEMORY,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		memory_exhausted();
	block->checksum = libdeflate_crc32(0, stream.next_in, stream.avail_in);
	block->packed.size = 0;
	do {
		stream.next_out = (Bytef *)output_reserve(&block->packed, BLOCK_SIZE / 4);
		stream.avail_out = BLOCK_SIZE / 4;
		deflate(&stream, block->plain.size == BLOCK_SIZE ? Z_SYNC_FLUSH : Z_FINISH);
		block->packed.size = stream.total_out;
	} while (!stream.avail_out);
	deflateEnd(&stream);
}

static void write_blocks(struct gzip *gzip, size_t count)
{
	/* Deflate, no flags, no time, the fastest setting, Unix. */
	static const char header[] = { 0x1f, (char)0x8b, 8, 0, 0, 0, 0, 0, 4, 3 };

	if (!gzip->has_begun)
		gzip->write(gzip->context, header, sizeof(header));
	gzip->has_begun = true;
	parallel_for(gzip->jobs, count, pack_block, gzip);
	for (struct block *block = gzip->blocks; block < gzip->blocks + count; block++) {
		gzip->write(gzip->context, block->packed.bytes, block->packed.size);
		gzip->checksum = (uint32_t)crc32_combine(gzip->checksum, block->checksum,
							 (z_off_t)block->plain.size);
		gzip->size += (uint32_t)block->plain.size;
		block->plain.size = 0;
	}
	gzip->full_blocks = 0;
}

void gzip_add(struct gzip *gzip, const char *bytes, size_t size)
{
	while (size) {
		struct output *plain = &gzip->blocks[gzip->full_blocks].plain;
		size_t taken = MIN(size, BLOCK_SIZE - plain->size);

		output_reserve(plain, BLOCK_SIZE - plain->size);
		output_bytes(plain, bytes, taken);
		bytes += taken;
		size -= taken;
		gzip->full_blocks += plain->size == BLOCK_SIZE;
		if (gzip->full_blocks == MIN(gzip->jobs * BLOCKS_FOR_EACH_JOB, MOST_BLOCKS))
			write_blocks(gzip, gzip->full_blocks);
	}
}

void gzip_end(struct gzip *gzip)
{
	write_blocks(gzip, gzip->full_blocks + 1);

	const uint32_t trailer[] = { htole32(gzip->checksum), htole32(gzip->size) };

	gzip->write(gzip->context, (const char *)trailer, sizeof(trailer));
}
