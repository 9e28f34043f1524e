# The program. A program linked another way, such as the simulator's, is MAIN_OBJECT, LIBRARY and
# LIBS; CUDA_LIBS is the real CUDA runtime.
LIBRARY := $(BUILD)/libgpubatch.a
MAIN_OBJECT := $(BUILD)/obj/src/cli/main.o
# libhdf5 is loaded on demand: with the dozens of libraries behind it, it takes 7 ms to start.
LIBS := -lyaml -ljson-c -lunistring -lxxhash -lzip -ldeflate -lz -lm -ldl -lpthread $(LDLIBS)

SIMD_SOURCES := $(call find,kernels,*_simd.c)
CUDA_SOURCES := $(call find,src/device/cuda,*.c)
UNUSED_SOURCES := $(if $(CUDA_VERSION),src/device/no_cuda.c,$(CUDA_SOURCES))
MPI_SOURCE := $(wildcard src/machine/ranks/mpi.c)
SOURCES := $(filter-out src/cli/main.c $(MPI_SOURCE) $(SIMD_SOURCES) $(UNUSED_SOURCES), \
    $(call find,src,*.c) $(call find,kernels,*.c))
EMBEDDED_FILES := $(call find,kernels,*.h) $(call find,kernels,*.cuh)

# The slowest to compile come first, so that a parallel build ends evenly.
SIMD_BUILD ?= $(BUILD)
SIMD_OBJECTS := $(foreach set,$(SIMD_SETS),$(SIMD_SOURCES:%.c=$(SIMD_BUILD)/obj/%_$(set).o))
OBJECTS := $(SIMD_OBJECTS) $(SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/embedded.o

$(BUILD)/obj/src/device/cuda/%.o: private OBJECT_FLAGS = $(CUDA_CPPFLAGS)

define simd_rule
$(BUILD)/obj/%_simd_$1.o: %_simd.c $(FLAGS_FILE)
	$$(call announce,CC)
	$$(Q)$$(COMPILE) $(SIMD_OPTIMIZE) $(SIMD_FLAGS_$1) -DSIMD_SUFFIX=_$1 -c $$< -o $$@
endef
$(foreach set,$(SIMD_SETS),$(eval $(call simd_rule,$(set))))

# Times alone do not show that a file is gone or that a link flag is new.
$(BUILD)/obj/embedded.list: FORCE
	$(call record,$(EMBEDDED_FILES))
$(BUILD)/obj/link.list: FORCE
	$(call record,$(OBJECTS) $(LINK) $(CUDA_LIBS) $(LIBS))

$(BUILD)/obj/embedded.c: scripts/embed.sh $(EMBEDDED_FILES) $(BUILD)/obj/embedded.list
	$(call announce,EMBED)
	$(Q)scripts/embed.sh $(EMBEDDED_FILES) >$@

$(BUILD)/obj/embedded.o: $(BUILD)/obj/embedded.c $(FLAGS_FILE)
	$(call announce,CC)
	$(Q)$(COMPILE) -c $< -o $@

# `q` keeps members that share a base name; `r` would replace one with the other.
$(LIBRARY): $(OBJECTS) $(BUILD)/obj/link.list
	$(call announce,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $(OBJECTS)

$(BUILD)/gpubatch: $(MAIN_OBJECT) $(LIBRARY)
	$(call announce,LINK)
	$(Q)$(LINK) $^ $(CUDA_LIBS) $(LIBS) -o $@
