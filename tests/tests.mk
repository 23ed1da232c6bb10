# The test programs, linked twice: in device/ with the real CUDA backend, or without one, and in
# shim/ with the shipped .cu files compiled as C++.

TESTS := $(basename $(notdir $(wildcard tests/test_*.c)))
SHIM_FLAGS = -std=c++23 -iquote tests/shim -Itests/shim $(INCLUDES) $(WARNINGS) -Wno-unknown-pragmas \
             -fno-strict-aliasing $(if $(filter x86_64,$(MACHINE)),-fcf-protection=none) -MMD -MP $(CFLAGS)
SHIM_OBJECTS := $(call objects,$(CUDA_SOURCES:%=shim/%) $(wildcard tests/shim/*.cpp))

ISA_wide := -DW2V_LANES=16 -DW2V_REGISTERS=32 -Wno-psabi -O1
ISA_widebf16 := $(ISA_wide) -DW2V_BF16
$(foreach isa,wide widebf16,$(eval $(call isa_rule,$(isa))))
SUPPORT := $(call objects,tests/support.c tests/reference.c tests/steps.c wide/tile wide/example widebf16/tile)

$(BUILD)/obj/shim/%.cu.o: %.cu Makefile
	@mkdir -p $(@D)
	$(CXX) $(SHIM_FLAGS) -x c++ -c $< -o $@

$(BUILD)/obj/%.cpp.o: %.cpp Makefile
	@mkdir -p $(@D)
	$(CXX) $(SHIM_FLAGS) -c $< -o $@

link_test = mkdir -p $(@D) && $(CXX) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(1) $(LIBS) -o $@
$(BUILD)/shim/test_%: $(BUILD)/obj/tests/test_%.c.o $(SUPPORT) $(HOST_OBJECTS) $(SHIM_OBJECTS)
	$(call link_test)
$(BUILD)/shim/w2v: $(CLI_OBJECTS) $(HOST_OBJECTS) $(SHIM_OBJECTS)
	$(call link_test,$(CLI_LIBS))
$(BUILD)/device/test_%: $(BUILD)/obj/tests/test_%.c.o $(SUPPORT) $(BUILD)/libw2v.a
	$(call link_test,$(GPU_LIBS))
$(BUILD)/device/w2v: $(BUILD)/w2v
	mkdir -p $(@D) && cp $< $@

# On x86, NEON is cross-compiled and run under qemu. Clang compiles it, as Debian's cross compiler lacks C23.
ifneq ($(and $(filter x86_64,$(MACHINE)),$(shell command -v clang-22),$(shell command -v aarch64-linux-gnu-gcc),$(shell command -v qemu-aarch64)),)
NEON_CHECK := $(BUILD)/neon-check
NEON_CC = clang-22 --target=aarch64-linux-gnu -std=gnu23 -O2 -fopenmp-simd $(INCLUDES) $(WARNINGS) $(MATH)
$(NEON_CHECK): tests/emulated.c tests/steps.c tests/reference.c kernels/cpu/tile.c kernels/cpu/example.c \
               $(wildcard kernels/*.h kernels/cpu/*.h tests/*.h)
	$(NEON_CC) -DW2V_ISA=neonbf16 $(ISA_neonbf16) -c kernels/cpu/tile.c -o $@-bf16.o
	$(NEON_CC) -DW2V_ISA=neon $(ISA_neon) -static $(filter %.c,$^) $@-bf16.o -lm -o $@
endif

SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: test test-extras shim-tests device-tests sanitized-tests
.SECONDARY:
shim-tests: $(addprefix $(BUILD)/shim/,w2v $(PLUGIN) $(TESTS))
device-tests: $(addprefix $(BUILD)/device/,w2v $(PLUGIN) $(TESTS))
sanitized-tests:
	$(MAKE) shim-tests BUILD=$(BUILD)/sanitized CUDA=0 CFLAGS='$(SANITIZE)'

# The package's tests run on the library of this build. Those of tables need what `make test-extras` fetches.
PYTEST ?= $(shell command -v pytest-3)

test: all $(if $(PYTEST),python-package) device-tests sanitized-tests $(NEON_CHECK)
	@W2V_NEON_CHECK='$(if $(NEON_CHECK),qemu-aarch64 -cpu max $(abspath $(NEON_CHECK)))' \
	    W2V_PYTEST='$(PYTEST)' W2V_COMMAND=$(abspath $(BUILD)/w2v) PYTHONPATH=$(abspath $(BUILD))/python:$(abspath $(BUILD))/extras \
	    tests/run $(BUILD)/device $(BUILD)/sanitized/shim

test-extras:
	$(PYTHON) -m pip install -q --no-deps --upgrade --target $(BUILD)/extras pyarrow duckdb numpy scipy
	micromamba create -y -q -p $(abspath $(BUILD))/duckdb -c conda-forge libduckdb

export W2V_DUCKDB_FOLDER = $(abspath $(wildcard $(BUILD)/duckdb/lib))
