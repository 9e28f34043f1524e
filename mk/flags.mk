# The compiler's flags. Each VARIANT has its own, and its own folder under BUILD.
VARIANT ?= release

# $(call find,FOLDER,PATTERN): the files at any depth.
find = $(sort $(wildcard $1/$2) $(foreach folder,$(wildcard $1/*/),$(call find,$(folder:/=),$2)))

# $(call record,TEXT) is the recipe of a file that changes only when TEXT does.
record = @mkdir -p $(@D); printf '%s\n' $(call quote,$1) | cmp -s - $@ || \
    printf '%s\n' $(call quote,$1) >$@
.PHONY: FORCE

# V=1 shows whole commands in place of one short line each.
Q := $(if $(V),,@)
announce = @mkdir -p $(@D)$(if $(V),,; printf '  %-5s %s\n' $1 $@)

ifeq ($(origin CCACHE),undefined)
CCACHE := $(shell command -v ccache)
endif

SANITIZE :=
ifeq ($(VARIANT),release)
OPTIMIZE := -O2 -g
# Line tables alone give the same code, and take an eighth less time to compile.
SIMD_OPTIMIZE := -O3 -g1
else ifeq ($(VARIANT),debug)
OPTIMIZE := -O0 -g3 -DGPUBATCH_DEBUG
SIMD_OPTIMIZE :=
else ifeq ($(VARIANT),asan)
OPTIMIZE := -O1 -g1 -fno-omit-frame-pointer
SIMD_OPTIMIZE :=
SANITIZE := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
else ifeq ($(VARIANT),tsan)
OPTIMIZE := -O1 -g1
SIMD_OPTIMIZE :=
SANITIZE := -fsanitize=thread
else
$(error VARIANT is release, debug, asan or tsan, not '$(VARIANT)')
endif

# Only lint and CI set WERROR=1: a newer compiler's new warning must not stop a user's build.
WARNINGS := -Wall -Wextra -Wconversion $(if $(filter 1,$(WERROR)),-Werror)

# The same bits on CPU and GPU depend on these, so they follow the user's CFLAGS.
override FLOAT_FLAGS := -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math

# At link time these add start-up code that flushes denormals, which no later flag takes back.
override FLUSHING_FLAGS := -Ofast -ffast-math -funsafe-math-optimizations -mdaz-ftz
ifneq ($(filter $(FLUSHING_FLAGS),$(CFLAGS) $(LDFLAGS)),)
$(warning ignoring $(filter $(FLUSHING_FLAGS),$(CFLAGS) $(LDFLAGS)): results must stay IEEE-754)
endif

# Debian keeps libhdf5's headers off the search path. Any others that the user offers come first.
DEBIAN_HDF5 := /usr/include/hdf5/serial
ALL_CPPFLAGS := -I. -Isrc -D_GNU_SOURCE $(strip $(CPPFLAGS) $(TOOLCHAIN_CPPFLAGS)) \
    -idirafter $(DEBIAN_HDF5)
ALL_CFLAGS := -std=c11 $(OPTIMIZE) -fopenmp $(SANITIZE) $(WARNINGS) \
    $(filter-out $(FLUSHING_FLAGS),$(CFLAGS)) $(FLOAT_FLAGS)
ALL_LDFLAGS := -fopenmp $(SANITIZE) $(filter-out $(FLUSHING_FLAGS),$(LDFLAGS))

# The processor that the program is for, which a cross compiler makes differ from this machine's.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))
ifeq ($(MACHINE),x86_64)
SIMD_SETS := baseline avx2 avx512
SIMD_FLAGS_avx2 := -mavx2 -mfma -mbmi2
SIMD_FLAGS_avx512 := $(SIMD_FLAGS_avx2) -mavx512f -mavx512dq -mavx512bw -mavx512vl
else
# On aarch64 the baseline has NEON and fma. `char` is unsigned there unless told otherwise.
SIMD_SETS := baseline
ALL_CFLAGS += -fsigned-char
endif

# Objects do not name the checkout's folder, so ccache serves a clone in another folder too.
RELATIVE_PATHS := -fdebug-prefix-map=$(call quote,$(CURDIR))=.

# A rule adds flags for its own objects by setting OBJECT_FLAGS on them.
COMPILE = $(CCACHE) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(RELATIVE_PATHS) $(OBJECT_FLAGS) -MMD -MP
LINK = $(CC) $(ALL_LDFLAGS) $(RPATH)

# Every object depends on this file, so that new flags or another toolkit rebuild it.
FLAGS_FILE := $(BUILD)/obj/flags
$(FLAGS_FILE): FORCE | build-packages cuda-notice
	$(call record,$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(SIMD_OPTIMIZE) $(SIMD_FLAGS_avx512) \
	    $(CUDA_CPPFLAGS) $(CUDA_VERSION))

$(BUILD)/obj/%.o: %.c $(FLAGS_FILE)
	$(call announce,CC)
	$(Q)$(COMPILE) -c $< -o $@
