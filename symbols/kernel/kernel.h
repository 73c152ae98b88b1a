/* What the kernel, its modules and the vdso of one recording share. Any thread may use it. */
#pragma once

#include "symbols/find/search.h"
#include "symbols/kernel/kallsyms.h"

#define OWN_VDSO "this machine's vdso"

/* A kallsyms that has been shown to fit. An address in it is the run-time address less `slide`. */
struct kernel_list {
	const struct kallsyms *symbols;
	const char *path; /* NULL if there is none */
	uint64_t slide;
	bool is_given; /* by the user or with the recording, and so used unless contradicted */
	bool has_recorded_id; /* it is of a kernel with the recorded build id */
	bool is_live;	      /* /proc/kallsyms */
	bool was_sought;
	struct search_log log;
};

struct kernel {
	struct search_paths *search_paths;
	struct shared_cache *cache;
	pthread_mutex_t lock;
	struct binary_identity identity; /* of the kernel's own binary, once that is added */
	struct kernel_list best, live;
	struct kernel_list packed[2]; /* what those two were where the pack was made */
};

void kernel_init(struct kernel *kernel, struct search_paths *search_paths,
		 struct shared_cache *cache);
/* Lets go of the lists. They are looked for again when they are next needed. */
void kernel_close_lists(struct kernel *kernel);
void kernel_free(struct kernel *kernel);
/* It borrows the path. */
void kernel_identify(struct kernel *kernel, const struct binary_identity *identity);

/* These fill the search with an ELF file, or else may return a list. */
const struct kernel_list *kernel_search(struct kernel *kernel, struct search *search);
const struct kernel_list *kernel_search_module(struct kernel *kernel, struct search *search,
					       const char *name);
void kernel_search_vdso(struct kernel *kernel, struct search *search);

/* The running kernel's. Its size is 0 if it has none. */
struct build_id running_build_id(void);

/* Reads the list that a pack names. `packed` has its path and what was known of it. May be NULL. */
const struct kernel_list *kernel_packed_list(struct kernel *kernel, struct search_log *log,
					     struct kernel_list packed);

/* The running kernel's list, or NULL unless that is the recorded kernel, if of another boot. */
const struct kernel_list *kernel_running_list(struct kernel *kernel);
/* Whether this machine is known to run the recorded kernel. It may have to read a list. */
bool kernel_is_running(struct kernel *kernel);
/* False if the header alone shows that it runs another. This reads no list. */
bool kernel_may_be_running(struct kernel *kernel);

/* A run-time address less this is one in `vmlinux`. */
uint64_t kernel_slide(const struct binary_identity *identity, const struct elf_file *vmlinux);
/* A symbol of the named module or, for NULL, of the kernel. Addresses are at run time. */
struct symbol kernel_list_find(const struct kernel_list *list, const char *module, uint64_t address,
			       struct kallsyms_finder *finder);
