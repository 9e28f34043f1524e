# Where the compiler and the libraries come from: the system, or conda-forge's packages in CONDA.
# `auto` is the system until scripts/packages.sh finds that it cannot install there. That script
# then installs in CONDA and makes CONDA_LINK, which records the choice.
CONDA := $(abspath $(TOOLS)/conda)
CONDA_LINK := $(abspath $(TOOLS)/toolchain)
# The environment cannot set this, since other build systems use the name too.
TOOLCHAIN := $(if $(wildcard $(TOOLS)/toolchain),conda,auto)

ifeq ($(TOOLCHAIN),conda)
export PATH := $(CONDA)/bin:$(value PATH)
override CC := $(CONDA)/bin/cc
override AR := $(CONDA)/bin/ar
else ifeq ($(TOOLCHAIN),auto)
# The link may appear while this make runs, and its later recipes must then see conda's programs.
export PATH := $(CONDA_LINK)/bin:$(value PATH)
else ifneq ($(TOOLCHAIN),system)
$(error TOOLCHAIN is auto, system or conda, not '$(TOOLCHAIN)')
endif
USES_CONDA := $(filter conda,$(TOOLCHAIN))

quote = '$(subst ','\'',$1)'

# This precedes the set-up scripts. Before make 4.4, $(shell) does not see exported variables.
TOOLCHAIN_ENVIRONMENT = PATH=$(call quote,$(PATH)) TOOLCHAIN=$(TOOLCHAIN) \
    TOOLS=$(call quote,$(TOOLS))
PACKAGES = $(TOOLCHAIN_ENVIRONMENT) CC=$(call quote,$(CC)) CPPFLAGS=$(call quote,$(CPPFLAGS)) \
    MPICC=$(call quote,$(MPICC)) scripts/packages.sh

.PHONY: build-packages
build-packages:
	@$(PACKAGES) check build

ifdef USES_CONDA
# Open MPI and rsync bring GNU libiconv along, whose header would hide glibc's.
FIRST_HEADERS := $(BUILD)/obj/first-headers
TOOLCHAIN_CPPFLAGS := -isystem $(FIRST_HEADERS)
$(BUILD)/obj/flags: | $(FIRST_HEADERS)/iconv.h
$(FIRST_HEADERS)/iconv.h: | build-packages
	@mkdir -p $(@D) && ln -sfn "$$($(CC) -print-sysroot)/usr/include/iconv.h" $@

# Where PATH has no C compiler for users' twins, the program takes the one beside it.
$(BUILD)/gpubatch $(BUILD)/gpubatch-mpi: | $(BUILD)/cc
$(BUILD)/cc: | build-packages
	@mkdir -p $(@D) && ln -sfn $(CC) $@
endif
