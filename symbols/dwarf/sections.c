#include "symbols/dwarf/sections.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <zstd.h>

#include "base/memory.h"
#include "base/parallel.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

enum {
	/* A little over what deflate can reach. Real sections stay under 50. */
	MOST_EXPANSION = 1100,
	/* Less inflates sooner than a thread starts. */
	BYTES_WORTH_A_THREAD = 256 << 10,
	LARGEST_HASHED = 4 << 20
};

const char debug_section_names[DEBUG_SECTION_COUNT][DEBUG_SECTION_NAME_SIZE] = {
	[DEBUG_INFO] = ".debug_info",
	[DEBUG_STR] = ".debug_str",
	[DEBUG_LINE] = ".debug_line",
	[DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_RANGES] = ".debug_ranges",
	[DEBUG_RNGLISTS] = ".debug_rnglists",
	[DEBUG_ARANGES] = ".debug_aranges",
	[DEBUG_ADDR] = ".debug_addr",
	[DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[DEBUG_LINE_STR] = ".debug_line_str",
	[DEBUG_FRAME] = ".debug_frame",
};

/* `is_zdebug` is for the form that came before SHF_COMPRESSED: "ZLIB" and a big-endian size. */
static struct section_bytes locate(const struct elf_file *file, const GElf_Shdr *header,
				   bool is_zdebug)
{
	struct cursor bytes = elf_file_bytes(file, header->sh_offset, header->sh_size);
	struct section_bytes section = { 0 };

	if (is_zdebug) {
		cursor_skip(&bytes, 4);
		bytes.swapped = against_host_order(true);
		section.compression = ELFCOMPRESS_ZLIB;
		section.inflated_size = cursor_u64(&bytes);
	} else if (header->sh_flags & SHF_COMPRESSED) {
		bool wide = file->header.e_ident[EI_CLASS] == ELFCLASS64;

		section.compression = cursor_u32(&bytes);
		cursor_skip(&bytes, wide ? 4 : 0);
		section.inflated_size = wide ? cursor_u64(&bytes) : cursor_u32(&bytes);
		cursor_skip(&bytes, wide ? 8 : 4);
	}
	section.bytes = bytes.pos;
	section.size = cursor_left(&bytes);
	if (!section.size || section.inflated_size / MOST_EXPANSION > section.size)
		return (struct section_bytes){ 0 };
	return section;
}

void debug_sections_find(struct debug_sections *sections, const struct elf_file *file)
{
	*sections = (struct debug_sections){ .header = file->header,
					     .swapped = file->swapped,
					     .status = file->status };
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;

		const char *name = elf_file_section_name(file, &header);

		if (!name || name[0] != '.')
			continue;

		bool is_zdebug = name[1] == 'z';

		for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
			if (!sections->of[i].size &&
			    !strcmp(name + 1 + is_zdebug, debug_section_names[i] + 1)) {
				sections->of[i] = locate(file, &header, is_zdebug);
				sections->indexes[i] = elf_ndxscn(section);
			}
	}
}

static bool inflate_zlib(const struct section_bytes *section, uint8_t *into)
{
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();

	if (!decompressor)
		memory_exhausted();

	enum libdeflate_result result = libdeflate_zlib_decompress(
		decompressor, section->bytes, section->size, into, section->inflated_size, NULL);

	libdeflate_free_decompressor(decompressor);
	return result == LIBDEFLATE_SUCCESS;
}

static void inflate_section(struct section_bytes *section)
{
	size_t size = section->inflated_size;
	uint8_t *bytes = xmalloc(size + 1);
	bool whole = false;

	if (section->compression == ELFCOMPRESS_ZLIB)
		whole = inflate_zlib(section, bytes);
	else if (section->compression == ELFCOMPRESS_ZSTD)
		whole = ZSTD_decompress(bytes, size, section->bytes, section->size) == size;
	bytes[size] = '\0';
	*section =
		(struct section_bytes){ .bytes = bytes, .size = whole ? size : 0, .owned = bytes };
}

static struct error *make_shared(void *value, const void *packed, size_t *bytes)
{
	struct section_bytes *section = memcpy(value, packed, sizeof(*section));

	*bytes = section->inflated_size;
	inflate_section(section);
	return NULL;
}

static void free_shared(void *section)
{
	free(((struct section_bytes *)section)->owned);
}

struct inflation {
	struct debug_sections *sections;
	enum debug_section packed[DEBUG_SECTION_COUNT];
};

/* By its bytes, so that copies of a file share it; but by its file if those take long to hash. */
static char *cache_key(const struct debug_sections *sections, enum debug_section which)
{
	const struct section_bytes *section = &sections->of[which];
	const struct stat *file = &sections->status;

	if (section->size <= LARGEST_HASHED || !file->st_ino)
		return xasprintf("section %" PRIx64 " %" PRIu32 " %" PRIu64,
				 hash_bytes(section->bytes, section->size), section->compression,
				 section->inflated_size);
	return xasprintf("section %d of %ju %ju %jd.%ld %zu", which, (uintmax_t)file->st_dev,
			 (uintmax_t)file->st_ino, (intmax_t)file->st_ctim.tv_sec,
			 (long)file->st_ctim.tv_nsec, section->size);
}

static void obtain_section(void *context, size_t index, UNUSED unsigned worker)
{
	static const struct cached_kind kind = { sizeof(struct section_bytes), make_shared,
						 free_shared };
	const struct inflation *inflation = context;
	struct debug_sections *sections = inflation->sections;
	struct section_bytes *section = &sections->of[inflation->packed[index]];
	const struct section_bytes *shared = section;

	if (!sections->cache) {
		inflate_section(section);
		return;
	}

	AUTO_FREE char *key = cache_key(sections, inflation->packed[index]);

	error_free(shared_cache_get(sections->cache, key, &kind, section, (const void **)&shared));
	*section = (struct section_bytes){ shared->bytes, shared->size, .shared = shared };
}

void debug_sections_inflate(struct debug_sections *sections, unsigned wanted, unsigned jobs)
{
	struct inflation inflation = { sections };
	size_t count = 0, large = 0;

	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		if (wanted >> i & 1 && sections->of[i].compression) {
			inflation.packed[count++] = i;
			large += sections->of[i].inflated_size >= BYTES_WORTH_A_THREAD;
		}
	}
	parallel_for(MIN(jobs, MAX(large, 1)), count, obtain_section, &inflation);
}

void debug_sections_free(struct debug_sections *sections)
{
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		free(sections->of[i].owned);
		shared_cache_release(sections->of[i].shared);
	}
}

struct cursor debug_section_at(const struct debug_sections *sections, enum debug_section section,
			       uint64_t offset)
{
	struct cursor cursor = cursor_over(sections->of[section].bytes, sections->of[section].size,
					   sections->swapped);

	cursor_skip(&cursor, offset);
	return cursor;
}
