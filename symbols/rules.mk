# Seeds for the fuzz target that reads ELF symbols: small, so that a change often hits a header.
ELF_SEED := $(BUILD)/tests/fuzz/seeds/symbols
ELF_SEED_FLAGS_library := -shared -fPIC -Wl,--build-id,-z,noseparate-code,-z,norelro
ELF_SEED_FLAGS_module := -r
FUZZ_SEEDS_elf_symbols := $(addprefix $(ELF_SEED)-,library module module.gz)

$(ELF_SEED)-library $(ELF_SEED)-module: $(ELF_SEED)-%: tests/fuzz/support/symbols_seed.c
	@mkdir -p $(@D)
	@$(CC) -O1 -nostdlib $(ELF_SEED_FLAGS_$*) -o $@ $<

$(ELF_SEED)-module.gz: $(ELF_SEED)-module
	@gzip -nc $< >$@
