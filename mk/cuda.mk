# The CUDA toolkit. Without one, CUDA_VERSION and the other variables here are empty.
OWN_CUDA := $(TOOLS)/cuda

ifeq ($(CUDA),no)
CUDA_TOOLKIT := off
else
# Exported, so that a driver that answers is asked once however often make calls itself.
ifeq ($(CUDA_VERSIONS),)
export CUDA_VERSIONS := $(shell $(TOOLCHAIN_ENVIRONMENT) scripts/cuda-versions.sh)
endif
# $(shell) does not see variables from make's command line.
CUDA_TOOLKIT := $(or $(shell CUDA_HOME=$(call quote,$(CUDA_HOME)) \
    scripts/find-cuda.sh $(OWN_CUDA) $(CUDA_VERSIONS)),none)
endif

CUDA_VERSION := $(word 2,$(CUDA_TOOLKIT))
CUDA_INCLUDE_DIR := $(word 3,$(CUDA_TOOLKIT))
CUDA_RUNTIME := $(word 4,$(CUDA_TOOLKIT))
CUDA_LIBRARY_DIR := $(abspath $(word 5,$(CUDA_TOOLKIT)))

# Only a folder of the system's is compiled in, since installed copies outlive a checkout or a conda
# environment. RPATH leads to any other, and each copy is linked with its own.
CUDA_IN_CHECKOUT := $(or $(findstring $(CURDIR)/,$(CUDA_LIBRARY_DIR)), \
    $(filter $(OWN_CUDA)/%,$(CUDA_RUNTIME)))
CUDA_SYSTEM_DIR := $(if $(CUDA_IN_CHECKOUT),,$(filter /usr/% /opt/%,$(CUDA_LIBRARY_DIR)))

ifneq ($(CUDA_VERSION),)
# /usr/include must come last, or its headers would hide the compiler's own and conda's.
CUDA_CPPFLAGS := $(if $(filter /usr/include,$(CUDA_INCLUDE_DIR)),-idirafter,-isystem) \
    $(CUDA_INCLUDE_DIR) \
    -DGPUBATCH_CUDA_LIBRARY_DIR=$(call quote,"$(CUDA_SYSTEM_DIR)")
# The program loads NVRTC when it runs, and the runtime loads the driver: neither is linked.
CUDA_LIBS := $(CUDA_RUNTIME) -lrt
# NVRTC loads its builtins by their bare name. An RPATH, unlike a RUNPATH, serves that search too.
ifeq ($(filter /usr/lib/%,$(CUDA_LIBRARY_DIR)),)
RPATH := -Wl,--disable-new-dtags,-rpath,$(call quote,$(CUDA_LIBRARY_DIR))
endif
endif

.PHONY: cuda-notice
cuda-notice:
	@scripts/cuda-notice.sh $(firstword $(CUDA_TOOLKIT)) '$(CUDA_VERSION)' $(CUDA_VERSIONS)
