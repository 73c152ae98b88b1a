#include "symbols/unwind/architecture.h"

#include <fnmatch.h>

#define NO NO_REGISTER
#define ORDER(name, ...)                                                                           \
	.name##_order = (const uint8_t[]){ __VA_ARGS__ },                                          \
	.name##_count = sizeof((const uint8_t[]){ __VA_ARGS__ })
#define TRAMPOLINE(code, context_offset)                                                           \
	{                                                                                          \
		code, sizeof(code) - 1, context_offset                                             \
	}
#define ONE_TO_31                                                                                  \
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, \
		26, 27, 28, 29, 30, 31

/* The orders are those of the kernel's asm/perf_regs.h and struct sigcontext. */
static const struct architecture x86_64 = {
	.machine = EM_X86_64,
	.word_size = 8,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.link = NO,
	.table_registers = 17,
	.record_is_at_top = true,
	.code_mask = UINT64_MAX,
	ORDER(perf, 0, 3, 2, 1, 4, 5, 6, 7, 16, NO, NO, NO, NO, NO, NO, NO, 8, 9, 10, 11, 12, 13,
	      14, 15),
	ORDER(signal, 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16),
	.trampolines = { TRAMPOLINE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 40) },
};

static const struct architecture x86_32 = {
	.machine = EM_386,
	.word_size = 4,
	.sp = 4,
	.fp = 5,
	.pc = 8,
	.link = NO,
	.table_registers = 9,
	.record_is_at_top = true,
	.code_mask = UINT32_MAX,
	ORDER(perf, 0, 3, 1, 2, 6, 7, 5, 4, 8),
	ORDER(signal, NO, NO, NO, NO, 7, 6, 5, 4, 3, 2, 1, 0, NO, NO, 8),
	.trampolines = { TRAMPOLINE("\xb8\xad\0\0\0\xcd\x80", 160),
			 TRAMPOLINE("\x58\xb8\x77\0\0\0\xcd\x80", 4) },
};

static const struct architecture arm64 = {
	.machine = EM_AARCH64,
	.word_size = 8,
	.sp = 31,
	.fp = 29,
	.pc = 32,
	.link = 30,
	.table_registers = 32,
	/* No mask is recorded, but Linux maps nothing higher unless a program asks for it. */
	.code_mask = (1ull << 48) - 1,
	ORDER(perf, 0, ONE_TO_31, 32),
	ORDER(signal, 0, ONE_TO_31, 32),
	.trampolines = { TRAMPOLINE("\x68\x11\x80\xd2\x01\0\0\xd4", 312) },
};

static const struct architecture riscv64 = {
	.machine = EM_RISCV,
	.word_size = 8,
	.sp = 2,
	.fp = 8,
	.pc = 32,
	.link = 1,
	.table_registers = 32,
	.record_offset = -16,
	.record_is_at_top = true,
	.code_mask = UINT64_MAX,
	ORDER(perf, 32, ONE_TO_31),
	ORDER(signal, 32, ONE_TO_31),
	.trampolines = { TRAMPOLINE("\x93\x08\xb0\x08\x73\0\0\0", 304) },
};

const struct architecture *architecture_of_elf(unsigned machine, bool is_32_bit)
{
	static const struct architecture *const all[] = { &x86_64, &x86_32, &arm64, &riscv64 };

	for (size_t i = 0; i < COUNT_OF(all); i++)
		if (all[i]->machine == machine && (all[i]->word_size == 4) == is_32_bit)
			return all[i];
	return NULL;
}

const struct architecture *architecture_named(const char *name, bool is_32_bit)
{
	static const struct {
		const char *pattern;
		uint16_t machine;
	} spellings[] = { { "x86*", EM_X86_64 },
			  { "i[3-6]86", EM_X86_64 },
			  { "aarch64*", EM_AARCH64 },
			  { "arm64", EM_AARCH64 },
			  { "riscv*", EM_RISCV } };

	for (size_t i = 0; name && i < COUNT_OF(spellings); i++) {
		unsigned machine = spellings[i].machine;

		if (!fnmatch(spellings[i].pattern, name, 0))
			return architecture_of_elf(
				machine == EM_X86_64 && is_32_bit ? EM_386 : machine, is_32_bit);
	}
	return NULL;
}
