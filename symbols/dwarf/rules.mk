# Seeds for the fuzz targets that read DWARF and unwind tables: one program, built in several ways.
DWARF_SEED := $(BUILD)/tests/fuzz/seeds/stacks
DWARF_SEED_FLAGS_4 := -gdwarf-4
DWARF_SEED_FLAGS_5 := -gdwarf-5 -flto
DWARF_SEED_FLAGS_zlib := -g -gz
DWARF_SEED_FLAGS_frame := -g -fno-asynchronous-unwind-tables
FUZZ_SEEDS_debug_info := $(addprefix $(DWARF_SEED)-,4 5 zlib)
FUZZ_SEEDS_unwind := $(addprefix $(DWARF_SEED)-,4 frame)

$(DWARF_SEED)-%: tests/fuzz/support/stacks_seed.cpp
	@mkdir -p $(@D)
	@$(CXX) -O2 -fno-exceptions -fno-stack-protector -nostdlib -static $(DWARF_SEED_FLAGS_$*) \
		-Wl,--build-id,--eh-frame-hdr,-z,noseparate-code -o $@ $<
