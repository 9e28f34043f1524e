# The linters. clang-tidy leaves a stamp for each file, so a second run checks only what changed.
FORMATTED_FILES = $(foreach folder,src kernels tests jobs, \
    $(foreach kind,c h cc cpp hpp cu cuh,$(call find,$(folder),*.$(kind))))
SHELL_SCRIPTS = .ci/run packaging/completion.bash \
    $(foreach folder,scripts tools tests configs,$(call find,$(folder),*.sh))

# Where the ordinary build already has -Werror, as in CI, lint shares its objects.
LINT_BUILD := $(if $(filter 1,$(WERROR)),$(BUILD),$(BUILD)/lint)

TIDY_SOURCES := $(sort $(SOURCES) $(SIMD_SOURCES) $(wildcard src/cli/main.c src/device/no_cuda.c) \
    $(MPI_SOURCE) $(UNIT_SOURCES) $(UNIT_SUPPORT_SOURCES) $(call find,tests/fuzz,*.c) \
    $(if $(SIM_PROGRAM),$(call find,tests/sim,*.c)))
# The analyzer's default budget for a function, 225,000 nodes, takes several times as long.
TIDY_FLAGS := -std=c11 -fopenmp $(ALL_CPPFLAGS) $(CUDA_CPPFLAGS) -DSIMD_SUFFIX=_baseline \
    -Xclang -analyzer-config -Xclang max-nodes=60000

.PHONY: lint lint-all lint-c-format lint-tidy lint-build lint-python lint-shell lint-structure format
lint: setup-lint ## check format, clang-tidy, compiler warnings, structure, Python and shell
	@$(MAKE) $(PARALLEL) --keep-going --output-sync BUILD=$(LINT_BUILD) WERROR=1 lint-all

lint-all: lint-c-format lint-python lint-shell lint-structure lint-build lint-tidy

lint-c-format:
	$(Q)clang-format --dry-run --Werror $(FORMATTED_FILES)

lint-python:
	$(Q)$(PYTHON) -m ruff check --quiet --cache-dir $(BUILD)/cache/ruff
	$(Q)$(PYTHON) -m ruff format --quiet --diff --cache-dir $(BUILD)/cache/ruff
	$(Q)$(PYTHON) -m mypy --cache-dir $(BUILD)/cache/mypy $(wildcard scripts tools)

lint-shell:
	$(Q)shellcheck $(SHELL_SCRIPTS)

lint-structure: $(OBJECTS) $(MPI_OBJECT)
	$(Q)$(PYTHON) tools/check_structure.py $(BUILD)/obj

lint-build: test-programs $(MPI_OBJECT) $(BUILD)/obj/src/device/no_cuda.o

lint-tidy: $(TIDY_SOURCES:%=$(BUILD)/obj/%.tidy)

$(BUILD)/obj/%.c.tidy: %.c .clang-tidy $(FLAGS_FILE)
	$(call announce,TIDY)
	$(Q)$(CC) $(ALL_CPPFLAGS) $(CUDA_CPPFLAGS) $(TIDY_OBJECT_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	$(Q)clang-tidy --quiet $< -- $(TIDY_FLAGS) $(TIDY_OBJECT_FLAGS) >$@ 2>&1 || { cat $@; false; }

format: setup-lint ## reformat the C, CUDA and Python files
	$(Q)clang-format -i $(FORMATTED_FILES)
	$(Q)$(PYTHON) -m ruff check --quiet --no-cache --select I --fix
	$(Q)$(PYTHON) -m ruff format --quiet --no-cache
