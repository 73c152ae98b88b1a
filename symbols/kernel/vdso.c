/* Finds the vdso of a recording: by its build id, or else in this process's own memory. */
#include <link.h>
#include <sys/auxv.h>

#include "symbols/kernel/kernel.h"

static struct elf_file *own_vdso(struct search_log *log)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number. */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	const char *name = OWN_VDSO;
	struct elf_file *file = NULL;

	if (header)
		search_log_failed(
			log, name,
			elf_file_from_bytes(name, header,
					    header->e_shoff + header->e_shnum * header->e_shentsize,
					    &file));
	return file;
}

void kernel_search_vdso(struct kernel *kernel, struct search *search)
{
	search_by_build_id(search);

	struct elf_file *file = search->found->code ? NULL : own_vdso(search->log);

	if (!file)
		return;
	if (search->found->build_id.size) {
		search_offer(search, file, TRUST_NOTHING);
		return;
	}
	search_offer(search, file, kernel_is_running(kernel) ? TRUST_USER : TRUST_NOTHING);
	search_by_build_id(search);
}
