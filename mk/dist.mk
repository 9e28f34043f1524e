# The archive for servers with no compiler and no packages, and what mk/install.mk shares with it.
VERSION = $(shell sed -n 's/.*define GPUBATCH_VERSION "\(.*\)"/\1/p' src/base/version.h)
DIST_NAME = gpubatch-$(VERSION)-linux-$(MACHINE)

# A toolkit that is not the system's may go with the checkout, so copies take its NVRTC along.
CARRY_NVRTC ?= $(if $(CUDA_SYSTEM_DIR),no,yes)
STAGE_ENVIRONMENT = CUDA_VERSION=$(CUDA_VERSION) CUDA_RUNTIME=$(call quote,$(CUDA_RUNTIME)) \
    NVRTC_FOLDER=$(call quote,$(if $(filter yes,$(CARRY_NVRTC)),$(CUDA_LIBRARY_DIR)))

# Only recipes use these, so no other target looks for MPI.
HAS_MPI = $(and $(MPI_SOURCE),$(if $(filter no,$(MPI)),,yes), \
    $(shell $(PACKAGES) check mpi 2>/dev/null && echo yes))
SHIPPED_PROGRAMS = gpubatch $(if $(HAS_MPI),gpubatch-mpi)
DIST_PROGRAMS = $(SHIPPED_PROGRAMS:%=$(BUILD)/dist/%)

# It depends on what the program loads on demand, so that ldd and dpkg can name those libraries too.
LOADED := $(BUILD)/gpubatch-loaded.so
# scripts/stage.sh finds the libraries to copy through these two.
LIBRARY_USERS := $(BUILD)/gpubatch $(LOADED)

# Only conda's toolchain builds for an older glibc than this machine's, so `make dist` takes that
# unless told otherwise. If the ordinary build has another, its objects stay as they are.
DIST_TOOLCHAIN := $(if $(filter command line,$(origin TOOLCHAIN)),$(TOOLCHAIN),conda)
DIST_SETTINGS := TOOLCHAIN=$(DIST_TOOLCHAIN) ARCHIVE_FOLDER=$(BUILD) \
    BUILD=$(BUILD)$(if $(filter $(TOOLCHAIN),$(DIST_TOOLCHAIN)),,/portable)
ARCHIVE_FOLDER := $(BUILD)
# This is the version of conda's sysroot in scripts/packages.txt.
OLDEST_GLIBC := $(if $(USES_CONDA),2.28)

.PHONY: dist archive
dist: ## pack the program and its libraries as a .tar.gz, for glibc 2.28 or later
	@$(MAKE) $(DIST_SETTINGS) setup-cuda
	@$(MAKE) $(DIST_SETTINGS) archive

archive:
	@$(MAKE) $(PARALLEL) $(DIST_PROGRAMS) $(LIBRARY_USERS)
	@$(STAGE_ENVIRONMENT) BUILD_WITH_LIBRARIES=$(BUILD) OLDEST_GLIBC=$(OLDEST_GLIBC) \
	    scripts/dist.sh $(BUILD)/dist/$(DIST_NAME) $(ARCHIVE_FOLDER)/$(DIST_NAME).tar.gz \
	    $(DIST_PROGRAMS)

# $(call link_copy,FOLDER,LIBRARIES) links a program that looks for libraries in FOLDER, counted
# from its own. An RPATH, unlike a RUNPATH, also serves the libraries' own libraries; the choice
# stands last because MPI's flags may make the other.
link_copy = $(CC) $(ALL_LDFLAGS) $(COPY_LDFLAGS) -Wl,-rpath,'$$ORIGIN/$1' $^ $2 $(CUDA_LIBS) \
    $(LIBS) -Wl,--disable-new-dtags -o $@

# conda's gcc and its mpicc add CONDA to every program's search path, and a copy must not lead back
# to the checkout. gcc's built-in specs do not add it.
COPY_MPI_LIBS = $(if $(findstring $(CONDA)/,$(MPI_LIBS)),-lmpi,$(MPI_LIBS))
ifdef USES_CONDA
BUILT_IN_SPECS := $(BUILD)/obj/built-in.specs
COPY_LDFLAGS := -specs=$(BUILT_IN_SPECS) -L$(CONDA)/lib -Wl,-rpath-link,$(CONDA)/lib
$(LIBRARY): | $(BUILT_IN_SPECS)
$(BUILT_IN_SPECS): $(FLAGS_FILE)
	@mkdir -p $(@D) && $(CC) -dumpspecs >$@
endif

$(BUILD)/dist/gpubatch: $(MAIN_OBJECT) $(LIBRARY)
	$(call announce,LINK)
	$(Q)$(call link_copy,../lib)

$(BUILD)/dist/gpubatch-mpi: $(MAIN_OBJECT) $(MPI_OBJECT) $(LIBRARY)
	$(call announce,LINK)
	$(Q)$(call link_copy,../lib,$(COPY_MPI_LIBS))

HDF5_NAME := hdf5$(if $(USES_CONDA),,$(if $(wildcard $(DEBIAN_HDF5)),_serial))
$(LOADED): FORCE
	$(call announce,LINK)
	$(Q)$(LINK) -shared -Wl,--no-as-needed -l$(HDF5_NAME) -o $@
