#include "symbols/elf/elf_file.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "base/file.h"
#include "symbols/elf/expand.h"

enum {
	MOST_SEGMENTS = 256,
	/* libelf allocates some 200 bytes for each section as it opens a file. */
	MOST_SECTIONS = 1 << 20
};

void elf_check_memory(void)
{
	/* libelf's error numbers are private; its text is all that tells this one apart. */
	if (!strcmp(elf_errmsg(-1), "out of memory"))
		memory_exhausted();
}

static struct error *libelf_error(void)
{
	elf_check_memory();
	return error_new("damaged ELF file: %s", elf_errmsg(-1));
}

struct build_id build_id_in_notes(struct cursor notes)
{
	while (cursor_left(&notes)) {
		uint64_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const uint8_t *name = cursor_bytes(&notes, roundup(name_size, 4));
		const uint8_t *bytes = cursor_bytes(&notes, size);

		if (!name || !bytes)
			break;
		if (type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(name, "GNU", 4))
			return whole_build_id_from(bytes, size);
		cursor_skip(&notes, -size % 4);
	}
	return (struct build_id){ 0 };
}

static void look_for_build_id(struct elf_file *file, uint64_t offset, uint64_t size)
{
	enum {
		LARGEST_NOTES = 4096
	};

	if (!file->build_id.size)
		file->build_id =
			build_id_in_notes(elf_file_bytes(file, offset, MIN(size, LARGEST_NOTES)));
}

static struct error *read_headers(struct elf_file *file)
{
	size_t section_count, segment_count;

	if (!gelf_getehdr(file->elf, &file->header) || elf_getshdrnum(file->elf, &section_count) ||
	    elf_getphdrnum(file->elf, &segment_count))
		return libelf_error();
	if (section_count > MOST_SECTIONS || segment_count > MOST_SEGMENTS)
		return error_new("more sections or segments than the limit");
	file->swapped = against_host_order(file->header.e_ident[EI_DATA] == ELFDATA2MSB);

	/* Sections first: a debug file keeps program headers whose offsets no longer hold. */
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header))
			return libelf_error();
		if (header.sh_type == SHT_NOTE)
			look_for_build_id(file, header.sh_offset, header.sh_size);
	}
	for (size_t i = 0; i < segment_count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(file->elf, (int)i, &segment))
			return libelf_error();
		if (segment.p_type == PT_LOAD)
			VECTOR_PUSH(&file->segments, segment);
		else if (segment.p_type == PT_NOTE)
			look_for_build_id(file, segment.p_offset, segment.p_filesz);
	}
	return NULL;
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

/* Takes over `image`, even if it fails. */
static struct error *open_image(const char *path, void *image, size_t size, bool is_mapped,
				struct elf_file **result)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	AUTO_ELF_FILE struct elf_file *file = xmalloc(sizeof(*file));

	*file = (struct elf_file){
		.path = xstrdup(path), .image = image, .image_size = size, .is_mapped = is_mapped
	};
	if (size < sizeof(Elf32_Ehdr) || memcmp(image, ELFMAG, SELFMAG) != 0)
		return error_new("not an ELF file");
	pthread_once(&started, start_libelf);
	file->elf = elf_memory(image, size);
	if (!file->elf)
		return libelf_error();
	TRY(read_headers(file));
	*result = TAKE(file);
	return NULL;
}

struct error *elf_file_from_bytes(const char *path, const void *bytes, size_t size,
				  struct elf_file **result)
{
	if (size < EXPAND_MAGIC_SIZE || !is_compressed(bytes))
		return open_image(path, xmemdup(bytes, size), size, false, result);

	AUTO_OUTPUT struct output image = { 0 };

	TRY(expand_elf(bytes, size, &image));
	return open_image(path, TAKE(image.bytes), image.size, false, result);
}

struct error *elf_file_read(const char *path, int descriptor, const struct stat *status,
			    struct elf_file **result)
{
	uint8_t magic[EXPAND_MAGIC_SIZE];
	size_t size = (size_t)status->st_size;

	/* The size comes first, because to read one of the files in /proc can have effects. */
	if (size < sizeof(magic) ||
	    file_read_at(descriptor, magic, sizeof(magic), 0) != sizeof(magic) ||
	    (memcmp(magic, ELFMAG, SELFMAG) != 0 && !is_compressed(magic)))
		return error_new("not an ELF file");

	/* Writable because libelf takes an image in memory to be its own. */
	void *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
			   descriptor, 0);

	if (image == MAP_FAILED && errno == ENOMEM)
		memory_exhausted();
	if (image == MAP_FAILED)
		return error_errno("cannot map");

	struct error *error = is_compressed(magic) ? elf_file_from_bytes(path, image, size, result)
						   : open_image(path, image, size, true, result);

	if (is_compressed(magic))
		munmap(image, size);
	if (!error)
		(*result)->status = *status;
	return error;
}

struct error *elf_file_open(const char *path, struct elf_file **result)
{
	AUTO_CLOSE int descriptor = -1;
	struct stat status;

	TRY(file_open_regular(path, &descriptor, &status));
	return elf_file_read(path, descriptor, &status, result);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->is_mapped)
		munmap((void *)file->image, file->image_size);
	else
		free((void *)file->image);
	vector_free(&file->segments);
	free(file->path);
	free(file);
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;

	return elf_getshdrstrndx(file->elf, &names) ? NULL
						    : elf_strptr(file->elf, names, header->sh_name);
}

/* By `name`, or if that is NULL by `type`. */
static Elf_Scn *find_section(const struct elf_file *file, const char *name, uint32_t type,
			     GElf_Shdr *header)
{
	GElf_Shdr own;

	if (!header)
		header = &own;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS ||
		    !header->sh_size)
			continue;

		const char *found = name ? elf_file_section_name(file, header) : NULL;

		if (name ? found && !strcmp(found, name) : header->sh_type == type)
			return section;
	}
	return NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	return find_section(file, name, SHT_NULL, header);
}

Elf_Scn *elf_file_section_of_type(const struct elf_file *file, uint32_t type, GElf_Shdr *header)
{
	return find_section(file, NULL, type, header);
}

struct cursor elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	struct cursor image = cursor_over(file->image, file->image_size, file->swapped);

	cursor_skip(&image, offset);
	return cursor_slice(&image, size);
}

struct cursor elf_file_section_bytes(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	return elf_file_section(file, name, &header)
		       ? elf_file_bytes(file, header.sh_offset, header.sh_size)
		       : elf_file_bytes(file, 0, 0);
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	VECTOR_EACH(segment, &file->segments) {
		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}
