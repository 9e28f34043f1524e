# `make` builds build/gpubatch; `make help` lists the other targets and the settings.
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:

BUILD ?= build

.PHONY: all
all: $(BUILD)/gpubatch

include mk/flags.mk
include mk/cuda.mk
include mk/product.mk
include mk/unit.mk
-include tests/sim/sim.mk

-include $(call find,$(BUILD)/obj,*.d)
