# gpubatch-sim is the product's own objects with the simulator in place of the CUDA runtime. The
# stand-in NVRTC and profiler, and the probe, which tests the simulator itself, are built beside it.
SIM_SOURCES := $(call find,tests/sim,*.c)
sim_objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter tests/sim/$1/%,$(SIM_SOURCES)))

SIM_WRAPPED := malloc calloc realloc aligned_alloc posix_memalign strdup strndup mmap \
    pthread_create dlopen main fopen pread
# Simulated cubins link no library: they find sqrt and fma in the program's.
SIM_LIBS := $(SIM_WRAPPED:%=-Wl,--wrap=%) -Wl,--push-state,--no-as-needed -lm -Wl,--pop-state \
    -ldl -lpthread

$(BUILD)/obj/tests/sim/%.o: private OBJECT_FLAGS = $(CUDA_CPPFLAGS) -fPIC $(SIM_OBJECT_FLAGS)
# The sanitizers cannot follow a switch of stacks.
$(addprefix $(BUILD)/obj/tests/sim/runtime/,fibers.o stack_switch.o grid.o): \
    private SIM_OBJECT_FLAGS := -fno-sanitize=all
$(BUILD)/obj/tests/sim/nvrtc/compile.o: tests/sim/nvrtc/prelude.hpp tests/sim/module_abi.h

nvrtc_objects = $(patsubst %,$(BUILD)/obj/tests/sim/nvrtc/%.o,program cache $1)

$(BUILD)/libnvrtc-sim.so: $(call nvrtc_objects,nvrtc compile kernels prune)
	$(call announce,LINK)
	$(Q)$(LINK) -shared $^ -lxxhash -o $@

# This is the real NVRTC behind the test cache, for the tests that read PTX.
REAL_NVRTC := $(call quote,$(CUDA_LIBRARY_DIR)/libnvrtc.so.$(basename $(CUDA_VERSION)))
$(BUILD)/libnvrtc-cached.so: $(call nvrtc_objects,real)
	$(call announce,LINK)
	$(Q)$(LINK) -shared $^ -lxxhash -ldl -Wl,--no-as-needed $(REAL_NVRTC) -o $@

$(BUILD)/libprofiler-sim.so: $(call sim_objects,profiler)
	$(call announce,LINK)
	$(Q)$(LINK) -shared $^ -o $@

$(BUILD)/gpubatch-probe: $(call sim_objects,probe) $(call sim_objects,runtime) \
    | $(BUILD)/libnvrtc-sim.so
	$(call announce,LINK)
	$(Q)$(LINK) $^ $(SIM_LIBS) -o $@

$(BUILD)/gpubatch-sim: $(MAIN_OBJECT) $(LIBRARY) $(call sim_objects,runtime) \
    | $(BUILD)/libnvrtc-sim.so $(BUILD)/libprofiler-sim.so $(BUILD)/gpubatch-probe \
      $(BUILD)/libnvrtc-cached.so
	$(call announce,LINK)
	$(Q)$(LINK) $^ $(SIM_LIBS) $(LIBS) -o $@

$(BUILD)/gpubatch-sim-mpi: $(MAIN_OBJECT) $(MPI_OBJECT) $(LIBRARY) $(call sim_objects,runtime) \
    | $(BUILD)/libnvrtc-sim.so
	$(call announce,LINK)
	$(Q)$(LINK) $^ $(MPI_LIBS) $(SIM_LIBS) $(LIBS) -o $@
