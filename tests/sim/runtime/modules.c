#include "modules.h"

#include <cuda.h>
#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "grid.h"
#include "memory.h"
#include "streams.h"

#define SECONDS_PER_LAUNCH 1e-4 // simulated, at speed 1
#define MODULE_BYTES 4096       // of the device's memory
#define REGISTERS_PER_BLOCK 65536
#define MAX_LOCAL_BYTES (512 << 10)
#define MAX_PARAMETER_BYTES 4096
#define PARAMETER_ALIGNMENT ((size_t)16)

// Modules and functions stay known after cuModuleUnload.
struct CUmod_st {
    struct CUmod_st *next;
    struct device *device;
    int file;      // open while loaded: dlopen tells libraries apart by their paths
    void *library; // NULL once unloaded
    struct sim_module *state;
};

struct CUfunc_st {
    struct CUfunc_st *next;
    CUmodule module;
    const struct sim_kernel *kernel;
    char name[];
};

struct queued_launch {
    struct operation operation;
    struct launch launch;
    void *arguments[SIM_MAX_PARAMETERS];
    _Alignas(PARAMETER_ALIGNMENT) char values[];
};

static CUmodule modules;
static CUfunction functions;

static CUresult leave(cudaError_t result) {
    return (CUresult)sim_leave(result);
}

static void require_loaded(CUmodule module) {
    CUmodule each = modules;
    while (each && each != module)
        each = each->next;
    if (!each || !each->library)
        sim_violation("%s was given a module that is not loaded", sim_call_name());
}

static struct device *require_function(CUfunction function) {
    CUfunction each = functions;
    while (each && each != function)
        each = each->next;
    if (!each)
        sim_violation("%s was given a function that does not exist", sim_call_name());
    require_loaded(function->module);
    sim_require_current(function->module->device, "a function");
    return function->module->device;
}

static void close_library(CUmodule module) {
    if (module->library)
        dlclose(module->library);
    close(module->file);
    module->library = NULL;
}

// PTX runs on every later architecture, a cubin only on those of its own major version.
static bool runs_on(int architecture, bool from_ptx, const struct device *device) {
    return architecture <= device->architecture &&
           (from_ptx || architecture / 10 == device->architecture / 10);
}

static cudaError_t open_cubin(CUmodule module, const void *image, bool from_ptx) {
    Elf64_Ehdr header;
    if (strncmp(image, ELFMAG, SELFMAG) != 0)
        return cudaErrorInvalidKernelImage;
    memcpy(&header, image, sizeof header);
    // The linker puts the section headers last.
    size_t size = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    module->file = memfd_create("cubin", MFD_CLOEXEC);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", module->file);
    if (write(module->file, image, size) == (ssize_t)size)
        module->library = dlopen(path, RTLD_NOW);
    module->state = module->library ? dlsym(module->library, "sim_module") : NULL;
    if (module->state && runs_on(module->state->architecture, from_ptx, module->device))
        return cudaSuccess;
    close_library(module);
    return module->state ? cudaErrorNoKernelImageForDevice : cudaErrorInvalidKernelImage;
}

static cudaError_t open_library(CUmodule module, const char *image) {
    if (strncmp(image, SIM_PTX_HEADER, strlen(SIM_PTX_HEADER)) != 0)
        return open_cubin(module, image, false);
    const char *letters = image + strlen(SIM_PTX_HEADER);
    size_t size = strlen(letters) / 2;
    char *cubin = sim_allocate(size + 1);
    for (size_t i = 0; i < size; i++)
        cubin[i] = (char)((letters[2 * i] - 'a') * 16 + (letters[2 * i + 1] - 'a'));
    cudaError_t error = open_cubin(module, cubin, true);
    free(cubin);
    return error;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    sim_enter("cuModuleLoadData");
    struct CUmod_st loaded = {.next = modules, .device = sim_current_device()};
    cudaError_t error = sim_outcome(loaded.device);
    if (!error)
        error = sim_take_for_driver(loaded.device, MODULE_BYTES);
    if (!error && (error = open_library(&loaded, image)))
        loaded.device->driver_bytes -= MODULE_BYTES;
    if (!error)
        *module = modules = memcpy(sim_allocate(sizeof loaded), &loaded, sizeof loaded);
    return leave(error);
}

CUresult cuModuleUnload(CUmodule hmod) {
    sim_enter("cuModuleUnload");
    require_loaded(hmod);
    if (!sim_device_choice_failed())
        sim_require_current(hmod->device, "a module");
    sim_finish_device(hmod->device);
    close_library(hmod);
    hmod->device->driver_bytes -= MODULE_BYTES;
    return leave(sim_outcome(hmod->device));
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    sim_enter("cuModuleGetFunction");
    require_loaded(hmod);
    sim_require_current(hmod->device, "a module");
    cudaError_t error = sim_outcome(hmod->device);
    if (error)
        return leave(error);
    char symbol[512];
    snprintf(symbol, sizeof symbol, "sim_kernel_%s", name);
    const struct sim_kernel *kernel = dlsym(hmod->library, symbol);
    // The kernel itself has its plain name only if it is extern "C".
    if (!kernel || !dlsym(hmod->library, name))
        return leave(cudaErrorSymbolNotFound);
    CUfunction function = sim_allocate(sizeof *function + strlen(name) + 1);
    *function = (struct CUfunc_st){functions, hmod, kernel};
    memcpy(function->name, name, strlen(name) + 1);
    *hfunc = functions = function;
    return leave(cudaSuccess);
}

// The compiler keeps a kernel with launch bounds within the registers that they leave.
static int registers_of(const struct sim_kernel *kernel) {
    return kernel->max_block_size < SIM_MAX_BLOCK_SIZE ? 32 : sim.registers;
}

static int local_bytes_of(const struct sim_kernel *kernel) {
    return kernel->max_block_size < SIM_MAX_BLOCK_SIZE ? 0 : sim.local_bytes;
}

// Registers go to threads by eights, and to blocks for four warps at a time.
static int most_threads(const struct sim_kernel *kernel) {
    int threads = REGISTERS_PER_BLOCK / ((registers_of(kernel) + 7) / 8 * 8) / 128 * 128;
    return threads < kernel->max_block_size ? threads : kernel->max_block_size;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
    sim_enter("cuFuncGetAttribute");
    cudaError_t error = sim_outcome(require_function(hfunc));
    if (error)
        return leave(error);
    if (attrib == CU_FUNC_ATTRIBUTE_NUM_REGS)
        *pi = registers_of(hfunc->kernel);
    else if (attrib == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
        *pi = local_bytes_of(hfunc->kernel);
    else if (attrib == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
        *pi = most_threads(hfunc->kernel);
    else
        sim_violation("function attribute %d is not simulated", (int)attrib);
    return leave(cudaSuccess);
}

// At most two, to keep grids small.
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize) {
    (void)dynamicSMemSize;
    sim_enter("cuOccupancyMaxActiveBlocksPerMultiprocessor");
    cudaError_t error = sim_outcome(require_function(func));
    if (!error && blockSize <= 0)
        error = cudaErrorInvalidValue;
    if (!error && blockSize > func->kernel->max_block_size)
        *numBlocks = 0;
    else if (!error)
        *numBlocks = 2 * blockSize > SIM_THREADS_PER_MULTIPROCESSOR ? 1 : 2;
    return leave(error);
}

static bool is_within(struct sim_index size, unsigned x, unsigned y, unsigned z) {
    return size.x && size.x <= x && size.y && size.y <= y && size.z && size.z <= z;
}

static size_t padded(size_t size) {
    return (size + PARAMETER_ALIGNMENT - 1) / PARAMETER_ALIGNMENT * PARAMETER_ALIGNMENT;
}

static size_t parameter_bytes(const struct sim_kernel *kernel) {
    size_t bytes = 0;
    for (int i = 0; i < kernel->parameter_count; i++)
        bytes += padded(kernel->parameter_sizes[i]);
    return bytes;
}

static bool is_valid(const struct launch *launch, const struct device *device) {
    struct sim_index block = launch->block_size;
    return is_within(launch->grid_size, (unsigned)device->grid_blocks, 65535, 65535) &&
           local_bytes_of(launch->kernel) <= MAX_LOCAL_BYTES &&
           is_within(block, SIM_MAX_BLOCK_SIZE, SIM_MAX_BLOCK_SIZE, 64) &&
           block.x * block.y * block.z <= (unsigned)launch->kernel->max_block_size &&
           block.x * block.y * block.z <= SIM_MAX_BLOCK_SIZE &&
           parameter_bytes(launch->kernel) <= MAX_PARAMETER_BYTES;
}

static cudaError_t run_launch(struct operation *operation, struct device *device) {
    device->launches++;
    return sim_run_grid(&((struct queued_launch *)operation)->launch, device);
}

// The arguments are copied now, as in CUDA.
static void enqueue_launch(cudaStream_t stream, const struct launch *launch) {
    const struct sim_kernel *kernel = launch->kernel;
    struct queued_launch *queued = sim_allocate(sizeof *queued + parameter_bytes(kernel));
    char *value = queued->values;
    for (int i = 0; i < kernel->parameter_count; i++) {
        queued->arguments[i] = memcpy(value, launch->arguments[i], kernel->parameter_sizes[i]);
        value += padded(kernel->parameter_sizes[i]);
    }
    queued->operation.run = run_launch;
    queued->launch = *launch;
    queued->launch.arguments = queued->arguments;
    sim_enqueue(stream, &queued->operation, SECONDS_PER_LAUNCH);
}

CUresult cuLaunchKernel(CUfunction f, unsigned int gridDimX, unsigned int gridDimY,
                        unsigned int gridDimZ, unsigned int blockDimX, unsigned int blockDimY,
                        unsigned int blockDimZ, unsigned int sharedMemBytes, CUstream hStream,
                        void **kernelParams, void **extra) {
    sim_enter("cuLaunchKernel");
    sim_require_stream(hStream);
    cudaError_t error = sim_outcome(require_function(f));
    if (sharedMemBytes || extra)
        sim_violation("dynamic shared memory and packed arguments are not simulated");
    struct launch launch = {.name = f->name,
                            .module = f->module->state,
                            .kernel = f->kernel,
                            .arguments = kernelParams,
                            .grid_size = {gridDimX, gridDimY, gridDimZ},
                            .block_size = {blockDimX, blockDimY, blockDimZ}};
    if (!error && !is_valid(&launch, f->module->device))
        error = cudaErrorInvalidValue;
    if (!error && blockDimX * blockDimY * blockDimZ > (unsigned)most_threads(f->kernel))
        error = cudaErrorLaunchOutOfResources;
    if (!error)
        error = sim.launch_error;
    if (!error)
        error = sim_grow_stacks(f->module->device, (size_t)local_bytes_of(f->kernel));
    if (!error)
        enqueue_launch(hStream, &launch);
    return leave(error);
}

void sim_check_module_leaks(void) {
    for (CUmodule each = modules; each; each = each->next) {
        if (each->library)
            sim_violation("leak: a module of device %d", each->device->ordinal);
    }
}
