# gpubatch-mpi is the same program with src/machine/ranks/mpi.c in place of single.c. Linked ahead of
# the library, it defines all that single.o would, so the linker leaves that member alone.
MPICC ?= mpicc
MPI_OBJECT := $(MPI_SOURCE:%.c=$(BUILD)/obj/%.o)
MPI_PROGRAM := $(if $(MPI_SOURCE),$(BUILD)/gpubatch-mpi)

# Open MPI's wrapper only names the flags, so that one compiler builds every object. It is asked
# when a rule needs the answer: the plain program's build never calls it.
mpi_flags = $(shell $(TOOLCHAIN_ENVIRONMENT) $(MPICC) --showme:$1 2>/dev/null)
# Naming /usr/include would reorder the system's headers.
MPI_CPPFLAGS = $(patsubst -I%,-isystem %,$(filter-out -I/usr/include,$(call mpi_flags,compile)))
# The system's libmpi may need a newer glibc than conda's compiler links against. It will run with
# the system's.
ALLOW_NEWER_GLIBC := $(if $(USES_CONDA),-Xlinker --allow-shlib-undefined)
MPI_LIBS = $(patsubst -lmpi,-lmpi $(ALLOW_NEWER_GLIBC),$(call mpi_flags,link))

.PHONY: mpi mpi-packages
mpi: setup-mpi ## install what is missing, and build build/gpubatch-mpi
	@$(MAKE) $(PARALLEL) $(BUILD)/gpubatch-mpi

mpi-packages:
	@$(MPICC) --showme:link >/dev/null 2>&1 || { echo $(call quote,$(MPICC)) \
	    "is not Open MPI's compiler wrapper: run 'make mpi', or name one in MPICC." >&2; false; }

$(BUILD)/obj/mpi.flags: FORCE | mpi-packages
	$(call record,$(MPI_CPPFLAGS) $(MPI_LIBS))

ifneq ($(MPI_SOURCE),)
$(MPI_OBJECT) $(MPI_OBJECT:.o=.c.tidy): $(BUILD)/obj/mpi.flags
$(MPI_OBJECT): private OBJECT_FLAGS = $(MPI_CPPFLAGS)
$(MPI_OBJECT:.o=.c.tidy): private TIDY_OBJECT_FLAGS = $(MPI_CPPFLAGS)

$(MPI_PROGRAM): $(MAIN_OBJECT) $(MPI_OBJECT) $(LIBRARY)
	$(call announce,LINK)
	$(Q)$(LINK) $^ $(MPI_LIBS) $(CUDA_LIBS) $(LIBS) -o $@
endif
