# make format, make lint, and make sass. The .cu files are linted as the shim compiles them, and
# also as CUDA where there is a toolkit, without a second path analysis.

CLANG_FORMAT ?= clang-format-22
CLANG_TIDY ?= clang-tidy-22
CODE := $(shell find include src kernels tests bench python/native -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.cpp')
TIDY := $(addprefix tidy/,$(filter %.c %.cpp %.cu,$(CODE))) \
        $(if $(filter 1,$(CUDA)),$(addprefix tidy-cuda/,$(CUDA_SOURCES)))
TIDY_SHIM := -x c++ -std=c++23 -iquote tests/shim -Itests/shim -Wno-unknown-pragmas
# The path analysis has a seventh of its usual budget for each function, which keeps this to minutes.
# It does not know C23's va_start, so it is shown the older one.
tidy = $(CLANG_TIDY) --quiet $(2) $* -- $(1) $(INCLUDES) $(WARNINGS) -fno-caret-diagnostics \
       -D__builtin_c23_va_start=__builtin_va_start \
       -Xclang -analyzer-config -Xclang max-nodes=32000

RUFF = ruff $(1) --no-cache --config python/pyproject.toml python bench

.PHONY: format lint lint-python sass
format:
	$(CLANG_FORMAT) -i $(CODE)
	$(call RUFF,format)

lint-python:
	$(call RUFF,check)
	$(call RUFF,format --check)
	mypy --config-file python/pyproject.toml --cache-dir $(BUILD)/mypy python/w2v python/w2v_command.py python/native $(wildcard bench/*.py)

# The vector code once more, for each instruction set with branches of its own.
TIDY_ISAS := $(if $(filter x86_64,$(MACHINE)),avx2 avx512bf16,neon neonbf16)
tidy-isa/%:
	@$(CLANG_TIDY) --quiet --checks='-clang-analyzer-*,-portability-simd-intrinsics' kernels/cpu/tile.c -- -std=gnu23 \
	    -D_GNU_SOURCE -fopenmp -DW2V_ISA=$* $(ISA_$*) $(INCLUDES) $(WARNINGS) -fno-caret-diagnostics

lint: $(TIDY) $(TIDY_ISAS:%=tidy-isa/%) lint-python
	tests/layers
	$(CLANG_FORMAT) --dry-run --Werror $(CODE)

tidy/%:
	@$(call tidy,$(if $(filter %.c,$*),-std=gnu23 -D_GNU_SOURCE -fopenmp -DW2V_ISA=plain $(ISA_plain),$(TIDY_SHIM)))

tidy/src/mpi/%: INCLUDES += $(addprefix -isystem ,$(shell $(MPICC) --showme:incdirs))

tidy/python/%: INCLUDES += -isystem $(PYTHON_INCLUDE)

tidy-cuda/%:
	@$(call tidy,-x cuda --cuda-path=$(CUDA_ROOT) --cuda-host-only -nocudalib --cuda-gpu-arch=sm_80 \
	    -std=c++20 -Wno-unknown-cuda-version,--checks='-clang-analyzer-*')

sass: $(call objects,kernels/cuda/tile.cu)
	tests/sass $<
