#include "symbols/disassembly/kernel_code.h"

#include <errno.h>
#include <inttypes.h>

#include "base/sort.h"
#include "symbols/disassembly/machines.h"
#include "symbols/elf/relocations.h"
#include "symbols/symbolizer/binary_state.h"
#include "symbols/symbolizer/packing.h"

#define LIVE_CORE "/proc/kcore"

static void end_elf(Elf **elf)
{
	elf_end(*elf);
}

/* /proc/kcore claims terabytes and cannot be mapped, so only the bytes wanted are read. */
static struct error *read_from_core(struct code *code, const char *path, uint64_t address)
{
	AUTO_CLOSE int descriptor = -1;
	struct stat status;
	GElf_Ehdr header;
	GElf_Phdr segment;

	TRY(file_open_regular(path, &descriptor, &status));
	elf_version(EV_CURRENT);

	AUTO(end_elf) Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);

	if (!gelf_getehdr(elf, &header))
		return error_new("not an ELF file");
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t within = address - segment.p_vaddr, offset = segment.p_offset + within;

		if (segment.p_type != PT_LOAD || within >= segment.p_filesz ||
		    code->size > segment.p_filesz - within || offset > INT64_MAX)
			continue;

		AUTO_FREE uint8_t *bytes = xmalloc(code->size);

		if (file_read_at(descriptor, bytes, code->size, (int64_t)offset) !=
		    (ssize_t)code->size)
			return error_new("cut short before byte %" PRIu64, offset + code->size);
		code->bytes = TAKE(bytes);
		code->machine = machine_of_header(&header);
		return NULL;
	}
	return error_new("does not hold address %#" PRIx64, address);
}

static void try_core(struct code *code, const char *path, uint64_t address)
{
	struct search_log *log = &code->binary->log;

	if (!search_log_failed(log, path, read_from_core(code, path, address)))
		code->file = search_log_note(log, path, "used for code");
}

/* The names may be from a copy of the list, though this machine still runs that kernel. */
static void try_running_kernel(struct code *code)
{
	struct binary *binary = code->binary;
	struct kernel *kernel = &binary->symbolizer->kernel;

	if (binary->kernel_list == &kernel->live || !kernel_may_be_running(kernel))
		return;
	/* The kernel takes 30 ms to list its symbols, and few users may read its memory. */
	if (access(LIVE_CORE, R_OK) != 0) {
		search_log_failed(&binary->log, LIVE_CORE, error_new("%s", strerror(errno)));
		return;
	}

	const struct kernel_list *list = kernel_running_list(kernel);

	if (list)
		try_core(code, LIVE_CORE, code->position - list->slide);
}

/* perf keeps a kcore beside the kallsyms of the same boot, and so does /proc. */
static void try_cores(struct code *code, const char *given)
{
	struct binary *binary = code->binary;
	const struct kernel_list *list = binary->kernel_list;
	const char *recording = binary->symbolizer->search_paths.origin.context.recording_path;
	uint64_t running = code->position;
	AUTO_FREE char *beside =
		list ? xasprintf("%.*skcore", (int)(path_base_name(list->path) - list->path),
				 list->path)
		     : NULL;
	AUTO_FREE char *own = recording ? xasprintf("%s/kcore_dir/kcore", recording) : NULL;
	const struct pack_manifest *pack = binary->symbolizer->search_paths.options->pack;
	AUTO_FREE char *packed = pack ? path_under(pack->files, PACK_KERNEL_CODE) : NULL;
	uint64_t listed = list ? running - list->slide : running;

	if (given)
		try_core(code, given, list && list->is_given ? listed : running);
	if (!code->bytes && packed)
		try_core(code, packed, running);
	if (!code->bytes && own)
		try_core(code, own, running);
	if (!code->bytes && beside && (!own || strcmp(own, beside) != 0))
		try_core(code, beside, listed);
	if (!code->bytes && binary->identity.kind == BINARY_KERNEL)
		try_running_kernel(code);
}

/* Of several with one name, only one in the first section can be told by its address. */
static bool find_in_module(const struct code *code, const struct elf_file *file, GElf_Sym *found,
			   uint32_t *found_section)
{
	struct elf_symbols symbols = elf_symbols_of_type(file, SHT_SYMTAB);
	uint64_t in_module = code->position - code->binary->identity.start;
	size_t namesakes = 0;

	for (size_t i = 0; i < symbols.count; i++) {
		GElf_Sym symbol;
		uint32_t section;
		const char *name = elf_symbols_get(&symbols, i, &symbol, &section);

		if (!name || !section || strcmp(name, code->linkage_name) != 0)
			continue;
		*found = symbol;
		*found_section = section;
		if (symbol.st_value == in_module)
			return true;
		namesakes++;
	}
	return namesakes == 1;
}

struct relocating {
	struct code *code;
	uint64_t start; /* of the code, in its section */
};

static void add_relocation(void *context, const GElf_Rela *entry, const char *name)
{
	struct relocating *relocating = context;
	struct code *code = relocating->code;

	VECTOR_PUSH(&code->relocations,
		    { code->address + (entry->r_offset - relocating->start), name });
}

static void read_from_module(struct code *code, const struct elf_file *file)
{
	GElf_Sym symbol = { 0 };
	GElf_Shdr header;
	uint32_t section = 0;

	if (!find_in_module(code, file, &symbol, &section) ||
	    !gelf_getshdr(elf_getscn(file->elf, section), &header) ||
	    header.sh_type != SHT_PROGBITS || symbol.st_value >= header.sh_size)
		return;

	/* By kallsyms, a function reaches to the next one, which may be in another section. */
	uint64_t size = MIN(code->size, header.sh_size - symbol.st_value);
	struct cursor bytes = elf_file_bytes(file, header.sh_offset + symbol.st_value, size);

	if (!cursor_left(&bytes))
		return;
	code->size = size;
	code->bytes = xmemdup(bytes.pos, size);
	code->file = file->path;
	code->machine = machine_of_header(&file->header);
	code->attributes = elf_file_section_bytes(file, RISCV_ATTRIBUTES);
	relocations_visit(file, section,
			  (struct relocated_range){ symbol.st_value, symbol.st_value + size - 1 },
			  add_relocation, &(struct relocating){ code, symbol.st_value });
	VECTOR_SORT_BY_KEY(&code->relocations);
}

static void try_module_file(struct code *code)
{
	struct binary *binary = code->binary;

	/* If a list gave the names, the file may not have been looked for. */
	if (!binary->files.code && binary->kernel_list) {
		AUTO(search_end)
		struct search search =
			search_begin(&binary->symbolizer->search_paths, &binary->identity,
				     &binary->log, &binary->files);

		if (!binary_take_packed_files(binary, &search))
			search_everywhere(&search);
	}
	if (binary->files.code)
		read_from_module(code, binary->files.code);
}

struct error *kernel_code_read(struct code *code, const char *kcore)
{
	enum binary_kind kind = code->binary->identity.kind;

	/* Memory goes first, because there the module's calls have their targets. */
	if (code->binary->kernel_list || kind != BINARY_MODULE)
		try_cores(code, kcore);
	if (!code->bytes && kind == BINARY_MODULE)
		try_module_file(code);
	if (!code->bytes && !code->binary->kernel_list && kind == BINARY_MODULE)
		try_cores(code, kcore);
	if (code->bytes)
		return NULL;
	if (kind == BINARY_KERNEL_CODE)
		return error_new("the kernel made this code, and only --kcore FILE can hold it");
	return error_new("its code was not found (-v lists the files tried); give %s, or record "
			 "with perf record --kcore",
			 kind == BINARY_MODULE ? "--symbol-dir DIR with the module's .ko file"
					       : "--vmlinux FILE");
}
