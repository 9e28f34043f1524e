# The fuzzers of tests/fuzz. Only the code that a parser or the planner reaches is built again, with
# clang; the rest, with the vector loops that are slow to compile, is the ordinary library.
FUZZ_CC ?= clang
SECONDS ?= 600
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_TARGETS := $(notdir $(basename $(wildcard tests/fuzz/targets/*.c)))
FUZZ_SOURCES := $(filter-out tests/fuzz/main.c,$(call find,tests/fuzz,*.c))
FUZZED_SOURCES := $(filter $(addsuffix /%,src/base src/format src/graph src/job src/plan kernels),$(SOURCES))
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ_BUILD)/obj/%.o,$(FUZZED_SOURCES) $(FUZZ_SOURCES))
# Warnings are the business of the ordinary build.
FUZZ_FLAGS := -std=c11 -w -O1 -gline-tables-only -fno-omit-frame-pointer -fopenmp \
    $(FLOAT_FLAGS) -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
# See tests/fuzz/targets/job.c.
FUZZ_LDFLAGS := -Wl,--wrap=path_join

# The tests replay the seeds and findings through the same targets, without clang.
$(BUILD)/tests/unit/test_fuzz: $(FUZZ_SOURCES:%.c=$(BUILD)/obj/%.o)
$(BUILD)/tests/unit/test_fuzz: private UNIT_LIBS += $(LIBRARY) $(FUZZ_LDFLAGS)

$(FUZZ_BUILD)/obj/flags: FORCE
	$(call record,$(FUZZ_CC) $(ALL_CPPFLAGS) $(FUZZ_FLAGS))

$(FUZZ_BUILD)/obj/%.o: %.c $(FUZZ_BUILD)/obj/flags
	$(call announce,CC)
	$(Q)$(CCACHE) $(FUZZ_CC) $(ALL_CPPFLAGS) $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

$(FUZZ_BUILD)/fuzzer: $(FUZZ_BUILD)/obj/tests/fuzz/main.o $(FUZZ_OBJECTS) $(LIBRARY)
	$(call announce,LINK)
	$(Q)$(FUZZ_CC) $(FUZZ_FLAGS) $(FUZZ_LDFLAGS) -fsanitize=fuzzer $^ $(CUDA_LIBS) $(LIBS) -o $@

.PHONY: fuzz
fuzz: ## fuzz one parser, TARGET, for SECONDS
	@$(if $(filter $(TARGET),$(FUZZ_TARGETS)),,$(error set TARGET to one of: $(FUZZ_TARGETS)))
	@$(PACKAGES) install build fuzz
	@$(MAKE) $(PARALLEL) $(FUZZ_BUILD)/fuzzer
	@tests/fuzz/run.sh $(FUZZ_BUILD) $(TARGET) $(SECONDS) $(ARGS)

-include $(call find,$(FUZZ_BUILD)/obj,*.d)
