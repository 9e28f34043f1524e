# `make` builds build/gpubatch; `make help` lists the other targets and the settings.
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:

# conda's compilers export a BUILD of their own, which names a platform.
BUILD := $(or $(filter-out %-linux-gnu,$(BUILD)),build)
ifeq ($(abspath $(BUILD)),$(CURDIR))
$(error BUILD must not be the source folder, where make clean would remove tests/)
endif
# What `make run` and `make test` download. All variants share it, and `make clean` keeps it.
TOOLS ?= build/tools
JOB ?= jobs/quickstart.yaml

# A target that installs something builds in a second make, which sees what was installed.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all run debug clean distclean help
all: $(BUILD)/gpubatch ## build build/gpubatch; installs nothing

include mk/toolchain.mk
include mk/flags.mk
include mk/cuda.mk
include mk/product.mk
include mk/report.mk
include mk/mpi.mk
include mk/unit.mk
-include tests/sim/sim.mk
include mk/setup.mk
include mk/test.mk
include mk/portable.mk
include mk/fuzz.mk
include mk/lint.mk
include mk/dist.mk
include mk/install.mk
include mk/remote.mk

run: setup ## install what is missing, build, and run JOB
	@$(MAKE) $(PARALLEL) all
	$(BUILD)/gpubatch run $(JOB) $(ARGS)

debug: ## build build/debug/gpubatch, with host and device symbols
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/debug VARIANT=debug all

# By name, since BUILD may be a folder that holds other things.
clean: ## remove what was built
	rm -rf $(addprefix $(BUILD)/,obj tests debug asan tsan fuzz lint dist portable aarch64 cache) \
	    $(addprefix $(BUILD)/,cc gpubatch gpubatch-* gpubatch_*) \
	    $(addprefix $(BUILD)/,libgpubatch.a libpart.a lib*-sim.so libnvrtc-cached.so)

distclean: clean ## also remove what was downloaded
	rm -rf $(OWN_CUDA) $(VENV) $(addprefix $(TOOLS)/,bytecode toolchain conda aarch64)

help: ## show this list
	@sed -nE 's/^([a-z-]+):.*## (.*)/\1\t\2/p' Makefile mk/*.mk | \
	    awk -F '\t' '{ printf "  make %-13s %s\n", $$1, $$2 }'
	@printf '\n'
	@printf '  %-15s %s\n' \
	    JOB=FILE 'the job for make run and make remote (default $(JOB))' \
	    HOST=USER@NAME 'the server for make remote' \
	    ARGS=... 'more arguments for gpubatch run, pytest or the benchmarks' \
	    TOOLCHAIN=NAME 'take compiler and libraries from the system or from conda' \
	    CUDA=no 'build for the CPU only' \
	    CUDA_HOME=DIR 'try this toolkit first' \
	    MPICC=FILE "Open MPI's compiler wrapper (default mpicc)" \
	    PREFIX=DIR 'install there (default $(PREFIX)), under DESTDIR if that is set' \
	    MPI=no 'install and pack without gpubatch-mpi' \
	    CARRY_NVRTC=yes 'install and pack with a copy of NVRTC, even if the system has it' \
	    PYTHON=FILE 'an interpreter that has tests/requirements.txt already' \
	    BUILD=DIR 'build there (default build)' \
	    WERROR=1 'make warnings errors' \
	    V=1 'show whole commands'

-include $(call find,$(BUILD)/obj,*.d)
