# make fuzz runs libFuzzer on each parser, under ASan and UBSan; make fuzz/NAME on one. It needs clang
# with its sanitizer and OpenMP runtimes. What it finds is left in $(BUILD)/fuzz.

FUZZ_CC ?= clang-22
FUZZ_SECONDS ?= 600
PARSERS := vectors model fasttext market corpus table vocabulary pairs options

$(BUILD)/fuzzer: $(call objects,tests/fuzz/fuzz.c) $(filter-out %/main.c.o,$(CLI_OBJECTS)) $(BUILD)/libw2v.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $^ $(LIBS) $(CLI_LIBS) -o $@

.PHONY: fuzz fuzz-setup
fuzz: $(addprefix fuzz/,$(PARSERS))
fuzz-setup: $(BUILD)/w2v
	$(MAKE) $(BUILD)/fuzz/fuzzer BUILD=$(BUILD)/fuzz CUDA=0 CC=$(FUZZ_CC) CXX=$(FUZZ_CC) CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link'
	tests/fuzz/seeds $< $(BUILD)/fuzz/inputs

fuzz/%: fuzz-setup
	cd $(BUILD)/fuzz && W2V_FUZZ=$* OMP_THREAD_LIMIT=1 ./fuzzer inputs/$* -max_total_time=$(FUZZ_SECONDS) \
	    -timeout=10 -max_len=4096 -close_fd_mask=3 -artifact_prefix=$*- 2>$*.log || { tail -n 40 $*.log; false; }
