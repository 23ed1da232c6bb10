# make            the program and both libraries, with CUDA if nvcc is found (CUDA=0 leaves it out),
#                 and the MPI plugin if mpicc is (MPI=0 leaves it out)
# make deps       install what the build and the demo need (Debian, Ubuntu); `make deps test` adds the tests' tools
# make demo       train on a dictionary and ask a few questions
# make install    to PREFIX (/usr/local), under DESTDIR; uninstall takes it away, and dist packs the source
# make wheel      the Python package, with all that it needs, for any Linux of this architecture
# make test        all tests; lint and sass check the style and the GPU's machine code
# make gpu-check  tests, sanitizers and a benchmark on a machine with a GPU

# With `deps` among the goals, the others wait until it has installed the compiler.
ifneq ($(and $(filter deps,$(MAKECMDGOALS)),$(filter-out deps,$(MAKECMDGOALS))),)
.PHONY: $(MAKECMDGOALS)
$(filter-out deps,$(MAKECMDGOALS)): deps
	@:
deps:
	$(MAKE) deps $(if $(filter test gpu-kit gpu-check,$(MAKECMDGOALS)),FOR_TESTS=1)
	$(MAKE) -j$$(nproc) $(filter-out deps,$(MAKECMDGOALS))
else

BUILD ?= build
VERSION := $(shell sed -n 's/^.define W2V_VERSION "\(.*\)"/\1/p' include/w2v/base.h)
# Before 1.0, a minor version may change the structs.
SONAME := libw2v.so.$(basename $(VERSION))
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME)/bin/nvcc /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),1,0)
CFLAGS ?= -O3 -g
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))

INCLUDES := -Iinclude -iquote src -iquote .
WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wno-missing-field-initializers $(if $(WERROR),-Werror)
# Loops with comparisons, square roots or multiply-adds vectorise only with these three.
MATH := -fno-math-errno -fno-trapping-math -ffp-contract=fast
C_FLAGS = -std=gnu23 -D_GNU_SOURCE $(INCLUDES) $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes \
          $(MATH) -fopenmp -fPIC -fvisibility=hidden -MMD -MP $(CPPFLAGS) $(CFLAGS)
LIBS := -fopenmp -ljansson -linih -licuuc -lcsv -lsimdjson -lstdc++ -lisal -lzstd -llzma -lbz2 -ldl -lm
CLI_LIBS := -ledit

# ---- The CPU's steps, once for each instruction set ----

ISAS_x86_64 := avx512 avx2
ISAS_aarch64 := neon
ISAS := $(ISAS_$(MACHINE)) plain
ISA_avx512 := -DW2V_LANES=16 -DW2V_REGISTERS=32 -mavx512f -mavx512vl -mavx512dq -mavx512bw -mfma \
              -mbmi -mprfchw -mprefer-vector-width=512
ISA_avx2 := -DW2V_LANES=8 -DW2V_REGISTERS=16 -mavx2 -mfma -mbmi -mprfchw -mtune=haswell
ISA_neon := -DW2V_LANES=4 -DW2V_REGISTERS=32
ISA_plain := -DW2V_LANES=4 -DW2V_REGISTERS=16
STEPS := tile example softmax replay scan peak
# These differ from the set that they are named after only in their products.
BF16_x86_64 := avx512bf16
BF16_aarch64 := neonbf16
ISA_avx512bf16 := $(ISA_avx512) -DW2V_BF16 -mavx512bf16
ISA_neonbf16 := $(ISA_neon) -DW2V_BF16 -march=armv8.2-a+bf16
BF16_STEPS := $(foreach isa,$(BF16_$(MACHINE)),$(isa)/tile $(isa)/peak)

define isa_rule
$$(BUILD)/obj/$(1)/%.o: kernels/cpu/%.c Makefile
	@mkdir -p $$(@D)
	$$(CC) $$(C_FLAGS) -DW2V_ISA=$(1) $$(ISA_$(1)) -c $$< -o $$@
endef
$(foreach isa,$(ISAS) $(BF16_$(MACHINE)),$(eval $(call isa_rule,$(isa))))

objects = $(patsubst %,$(BUILD)/obj/%.o,$(1))
STEP_OBJECTS := $(foreach isa,$(ISAS),$(call objects,$(STEPS:%=$(isa)/%))) $(call objects,$(BF16_STEPS))
HOST_SOURCES := $(filter-out src/cli/% src/mpi/%,$(wildcard src/*/*.c src/*/*.cpp)) kernels/cuda/select.c \
                $(filter-out $(STEPS:%=kernels/cpu/%.c),$(wildcard kernels/cpu/*.c))
HOST_OBJECTS := $(call objects,$(HOST_SOURCES)) $(STEP_OBJECTS)
CLI_OBJECTS := $(call objects,$(wildcard src/cli/*.c))

.PHONY: compilers
$(HOST_OBJECTS) $(CLI_OBJECTS): | compilers
compilers:
	@for compiler in '$(CC)' '$(CXX)'; do version=$$($$compiler -dumpversion) && [ $${version%%.*} -ge 16 ] || \
	    { echo "w2v needs GCC 16 or later, and $$compiler is $${version:-missing}; set CC and CXX" >&2; exit 1; }; done

# ---- CUDA ----

CUDA_SOURCES := $(wildcard kernels/cuda/*.cu)
ifeq ($(CUDA),1)
# CUDA 13.0 knows C++20 and refuses GCC 16, so nvcc gets an older one for its own files.
export NVCC_CCBIN ?= $(firstword $(shell for name in g++-15 g++-14 g++-13 g++-12; do command -v $$name; done) $(CXX))
CUDA_ROOT := $(abspath $(dir $(realpath $(NVCC)))..)
CUDA_ARCHS ?= $(filter $(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)),75 80 86 89 90 100 120)
GENCODE := $(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
           -gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
GPU_OBJECTS := $(call objects,$(CUDA_SOURCES))
GPU_LIBS := $(addprefix -L,$(wildcard $(CUDA_ROOT)/lib64 $(CUDA_ROOT)/lib)) -lcudart_static -lrt -lstdc++
else
GPU_OBJECTS := $(call objects,kernels/cuda/absent.c)
endif

# ---- MPI: a plugin, so that the program runs where there is none ----

MPICC ?= $(shell command -v mpicc)
MPI ?= $(if $(MPICC),1,0)
PLUGIN := $(if $(filter 1,$(MPI)),libw2v-mpi.so)

%/libw2v-mpi.so: src/mpi/plugin.c src/base/mpi_table.h
	@mkdir -p $(@D)
	OMPI_CC='$(CC)' MPICH_CC='$(CC)' $(MPICC) -std=gnu23 $(INCLUDES) $(WARNINGS) -O2 -fPIC -shared $(CPPFLAGS) $(LDFLAGS) $< -o $@

.PHONY: all clean deps demo
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
all: $(BUILD)/w2v $(BUILD)/libw2v.a $(BUILD)/libw2v.so $(PLUGIN:%=$(BUILD)/%)

$(BUILD)/obj/%.c.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) -c $< -o $@

$(BUILD)/obj/src/%.cpp.o: src/%.cpp Makefile
	@mkdir -p $(@D)
	$(CXX) -std=c++23 -fno-exceptions $(INCLUDES) $(WARNINGS) -fPIC -fvisibility=hidden -MMD -MP $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/obj/%.cu.o: %.cu Makefile
	@mkdir -p $(@D)
	$(NVCC) -std=c++20 -O3 -lineinfo $(NVCC_MATH) $(GENCODE) -Iinclude -Isrc -I. $(if $(WERROR),-Werror all-warnings) \
	    -Xcompiler -fPIC,-fvisibility=hidden -MMD -MP -c $< -o $@

# Allowing for subnormal numbers would nearly double the instructions of a sigmoid.
$(BUILD)/obj/kernels/cuda/tile.cu.o: NVCC_MATH := -ftz=true -prec-sqrt=false -prec-div=false

# Relinks when CUDA is turned on or off.
$(BUILD)/obj/cuda-$(CUDA):
	@mkdir -p $(@D) && rm -f $(@D)/cuda-? && touch $@

$(BUILD)/libw2v.a: $(HOST_OBJECTS) $(GPU_OBJECTS) $(BUILD)/obj/cuda-$(CUDA)
	@rm -f $@
	$(AR) qcs $@ $(filter %.o,$^)

link_library = $(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(SONAME),--version-script=src/package/exports.map \
               $(filter %.o,$^) $(GPU_LIBS) $(LIBS) -o $@
$(BUILD)/libw2v.so: $(HOST_OBJECTS) $(GPU_OBJECTS) $(BUILD)/obj/cuda-$(CUDA)
	$(link_library)
	ln -sf $(@F) $(@D)/$(SONAME)

$(BUILD)/w2v: $(CLI_OBJECTS) $(BUILD)/libw2v.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(GPU_LIBS) $(LIBS) $(CLI_LIBS) -o $@

# ---- A new machine ----

PACKAGES := build-essential librandom123-dev libxxhash-dev libicu-dev libcsv-dev libsimdjson-dev libedit-dev libjansson-dev \
            libinih-dev libisal-dev libzstd-dev liblzma-dev libbz2-dev libopenblas-dev liblapacke-dev \
            libopenmpi-dev dict-gcide
TEST_PACKAGES := openmpi-bin libcmocka-dev python3-pytest python3-numpy python3-cffi python3-dev python3-tqdm python3-scipy zstd xz-utils bzip2 \
                 $(if $(filter x86_64,$(MACHINE)),clang-22 gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

deps:
	$(SUDO) apt-get update -qq
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
	    $(PACKAGES) $(if $(FOR_TESTS),$(TEST_PACKAGES)) $(EXTRA_PACKAGES)

DEMO_CORPUS := /usr/share/dictd/gcide.dict.dz

demo: all
	$(BUILD)/w2v train $(DEMO_CORPUS) --config configs/dictionary.ini -o $(BUILD)/demo.safetensors
	$(BUILD)/w2v nearest $(BUILD)/demo.safetensors violin -k 5
	$(BUILD)/w2v analogy $(BUILD)/demo.safetensors man king woman -k 5
	$(BUILD)/w2v plot $(BUILD)/demo.safetensors violin -k 100 -o $(BUILD)/demo.svg

# The Python package's source distribution has only the first two.
include src/package/python.mk src/package/install.mk
-include tests/tests.mk tests/fuzz/fuzz.mk tests/lint.mk bench/gpu.mk

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
endif
