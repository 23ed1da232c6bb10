# make gpu-kit packs all that make gpu-check needs into one archive. Where the libraries' headers are
# missing, as on a borrowed GPU node, gpu-check uses the archive as it finds it. Without make,
# run bench/gpu-check on the archive.
#   CORPUS  the text to train on, plain or compressed [the demo's dictionary]
#   EVAL    analogy and word-pair files to score with [analogies made from bench/relations.txt]
#   REPORT  where the report goes

KIT ?= $(BUILD)/gpu-kit.tar.xz
REPORT ?= $(BUILD)/gpu-check.txt
CORPUS ?= $(DEMO_CORPUS)
KIT_PROGRAMS := $(addprefix $(BUILD)/device/,w2v test_kernels test_worked test_training test_resuming test_continuing test_search test_analysis test_bench test_workers test_subwords test_quality test_library test_graphs)
CAN_BUILD = $(shell $(CC) -E -include Random123/philox.h -include ini.h -x c /dev/null >/dev/null 2>&1 && echo yes)

.PHONY: gpu-kit gpu-check
gpu-kit: $(KIT_PROGRAMS)
	bench/gpu-kit $(KIT) '$(CORPUS)' '$(EVAL)' $^

gpu-check:
	$(if $(or $(CAN_BUILD),$(if $(wildcard $(KIT)),,yes)),$(MAKE) gpu-kit)
	bench/gpu-check $(KIT) $(REPORT)
