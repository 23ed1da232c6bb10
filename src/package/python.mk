# The Python package's compiled parts, and make wheel.

# Debian's packages, such as cffi, belong to its own Python.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
PYTHON_SOURCE ?= python
PYTHON_INCLUDE = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
PACKAGE := $(BUILD)/python/w2v
NATIVE_FILES := $(addprefix $(PACKAGE)/,$(SONAME) _c.abi3.so _sentences.abi3.so libw2v-command.so)

# The library looks for OpenBLAS beside itself, and for cuBLAS and NCCL where NVIDIA's packages put them.
comma := ,
beside = $(addprefix -Wl$(comma)-rpath$(comma)'$$ORIGIN',$(1))
LINK_MODULE = $(CC) -std=gnu23 -shared -fPIC -O2 -s -Iinclude -isystem $(PYTHON_INCLUDE) $(CPPFLAGS) $(LDFLAGS) $(call beside,/)

$(PACKAGE)/$(SONAME): $(HOST_OBJECTS) $(GPU_OBJECTS) $(BUILD)/obj/cuda-$(CUDA)
	@mkdir -p $(@D)
	$(link_library) -s $(call beside,/ /../nvidia/cu13/lib /../nvidia/cublas/lib /../nvidia/nccl/lib)

$(BUILD)/obj/bindings.c: $(PYTHON_SOURCE)/native/bindings.py $(wildcard include/w2v/*.h)
	@mkdir -p $(@D)
	$(PYTHON) $< include $@ >/dev/null && touch $@

$(PACKAGE)/_c.abi3.so: $(BUILD)/obj/bindings.c $(PACKAGE)/$(SONAME)
	$(LINK_MODULE) -DPy_LIMITED_API=0x030A0000 $^ -o $@

$(PACKAGE)/_sentences.abi3.so: $(PYTHON_SOURCE)/native/sentences.c $(PACKAGE)/$(SONAME)
	$(LINK_MODULE) $(WARNINGS) $^ -o $@

# The archive adds only what the shared library hides: options, files and printing.
$(PACKAGE)/libw2v-command.so: $(CLI_OBJECTS) $(PACKAGE)/$(SONAME) $(BUILD)/libw2v.a
	$(CC) -shared -s $(LDFLAGS) -Wl,--no-undefined $(call beside,/) $^ $(LIBS) $(CLI_LIBS) -o $@

.PHONY: python-native python-package wheel
python-native: $(NATIVE_FILES)

# With $(BUILD)/python on PYTHONPATH, the checkout's package runs as it is.
python-package: python-native
	find $(PACKAGE) -type l -delete
	ln -sf $(abspath $(PYTHON_SOURCE)/w2v_command.py) $(BUILD)/python
	ln -s $(abspath $(wildcard $(PYTHON_SOURCE)/w2v/*.py) $(PYTHON_SOURCE)/w2v/models) $(PACKAGE)

wheel:
	src/package/wheel $(abspath $(BUILD))
