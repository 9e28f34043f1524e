# The CUDA toolkit. Without one, CUDA_VERSION and the other variables here are empty.
ifneq ($(CUDA),no)
CUDA_TOOLKIT := 13.0 /usr/local/cuda/include /usr/local/cuda/lib64 /usr/local/cuda/lib64
endif
CUDA_VERSION := $(word 1,$(CUDA_TOOLKIT))
CUDA_INCLUDE_DIR := $(word 2,$(CUDA_TOOLKIT))
CUDA_RUNTIME_DIR := $(word 3,$(CUDA_TOOLKIT))
CUDA_LIBRARY_DIR := $(word 4,$(CUDA_TOOLKIT))

ifneq ($(CUDA_VERSION),)
# The product loads NVRTC when it runs, and the runtime loads the driver: neither is linked.
CUDA_CPPFLAGS := -isystem $(CUDA_INCLUDE_DIR) -DGPUBATCH_CUDA_LIBRARY_DIR='"$(CUDA_LIBRARY_DIR)"'
CUDA_LIBS := $(CUDA_RUNTIME_DIR)/libcudart_static.a -lrt
endif
