// gpubatch-probe SCENARIO
// gpubatch-probe kernel SOURCE GRID_X GRID_Y GRID_Z BLOCK_X BLOCK_Y BLOCK_Z
// gpubatch-probe queue CHUNKS
#include <dlfcn.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

#define NVRTC(function) ((__typeof__(&(function)))dlsym(library, #function))

void check(int error, const char *call) {
    if (error)
        printf("%s from %.*s\n", cudaGetErrorName(error), (int)strcspn(call, "("), call);
}

void open_slot(struct slot *slot, int ordinal) {
    *slot = (struct slot){.ordinal = ordinal};
    CHECK(cudaSetDevice(ordinal));
    CHECK(cudaStreamCreateWithFlags(&slot->stream, cudaStreamNonBlocking));
    CHECK(cudaEventCreateWithFlags(&slot->event, cudaEventDefault));
    CHECK(cudaMalloc((void **)&slot->device, SLOT_BYTES));
    CHECK(cudaHostRegister(slot->host, SLOT_BYTES, cudaHostRegisterPortable));
}

void close_slot(struct slot *slot) {
    cudaSetDevice(slot->ordinal);
    if (slot->module)
        cuModuleUnload(slot->module);
    if (slot->stream)
        cudaStreamDestroy(slot->stream);
    if (slot->event)
        cudaEventDestroy(slot->event);
    cudaFree(slot->device);
    cudaHostUnregister(slot->host);
}

void upload(struct slot *slot) {
    CHECK(cudaMemcpyAsync(slot->device, slot->host, SLOT_BYTES, cudaMemcpyHostToDevice,
                          slot->stream));
}

void download(struct slot *slot) {
    CHECK(cudaMemcpyAsync(slot->host, slot->device, SLOT_BYTES, cudaMemcpyDeviceToHost,
                          slot->stream));
}

// Returns the cubin, or prints the log and returns NULL.
static char *compile(const char *source) {
    const char *path = getenv("GPUBATCH_NVRTC");
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        abort();
    nvrtcProgram program = NULL;
    NVRTC(nvrtcCreateProgram)(&program, source, "probe.cu", 0, NULL, NULL);
    const char *option = "--gpu-architecture=sm_90";
    nvrtcResult result = NVRTC(nvrtcCompileProgram)(program, 1, &option);
    size_t size = 0;
    (result ? NVRTC(nvrtcGetProgramLogSize) : NVRTC(nvrtcGetCUBINSize))(program, &size);
    char *bytes = malloc(size);
    (result ? NVRTC(nvrtcGetProgramLog) : NVRTC(nvrtcGetCUBIN))(program, bytes);
    NVRTC(nvrtcDestroyProgram)(&program);
    if (result == NVRTC_SUCCESS)
        return bytes;
    printf("%s\n%s", NVRTC(nvrtcGetErrorString)(result), bytes);
    free(bytes);
    return NULL;
}

CUfunction load_kernel(struct slot *slot, const char *source) {
    char *cubin = compile(source);
    CUfunction function = NULL;
    if (cubin)
        CHECK(cuModuleLoadData(&slot->module, cubin));
    if (slot->module)
        CHECK(cuModuleGetFunction(&function, slot->module, "probe"));
    free(cubin);
    return function;
}

// The kernel gets as many as it takes of: its own device's zeroed words, 7, 0.5, and another
// device's words. Prints its own words afterwards.
static void run_kernel(char **words, struct slot *slot, struct slot *other) {
    CUfunction function = load_kernel(slot, words[0]);
    if (!function)
        return;
    unsigned sizes[6];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        sizes[i] = (unsigned)strtoul(words[1 + i], NULL, 10);
    void *arguments[] = {&slot->device, &(long long){7}, &(double){0.5}, &other->device};
    upload(slot);
    CHECK(cuLaunchKernel(function, sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], 0,
                         slot->stream, arguments, NULL));
    download(slot);
    CHECK(cudaStreamSynchronize(slot->stream));
    CHECK(cudaMemsetAsync(slot->device, 0, SLOT_BYTES, slot->stream));
    for (int i = 0; i < SLOT_WORDS; i++)
        printf("%d ", slot->host[i]);
    putchar('\n');
}

static atomic_long chunks_left;

static void *work_off_queue(void *slot_pointer) {
    struct slot *slot = slot_pointer;
    CHECK(cudaSetDevice(slot->ordinal));
    while (atomic_fetch_sub(&chunks_left, 1) > 0) {
        upload(slot);
        CHECK(cudaStreamSynchronize(slot->stream));
    }
    return NULL;
}

static void share_queue(long chunks, struct slot *first, struct slot *second) {
    chunks_left = chunks;
    pthread_t thread;
    if (pthread_create(&thread, NULL, work_off_queue, second) != 0)
        abort();
    work_off_queue(first);
    pthread_join(thread, NULL);
}

int main(int count, char **words) {
    static struct slot first, second;
    int devices = 0, understood = 1;
    CHECK(cudaGetDeviceCount(&devices));
    if (!devices)
        return 0;
    open_slot(&second, 1);
    open_slot(&first, 0);
    if (count == 9 && strcmp(words[1], "kernel") == 0)
        run_kernel(words + 2, &first, &second);
    else if (count == 3 && strcmp(words[1], "queue") == 0)
        share_queue(strtol(words[2], NULL, 10), &first, &second);
    else
        understood = count == 2 && run_scenario(words[1], &first, &second);
    close_slot(&first);
    close_slot(&second);
    return understood ? 0 : 2;
}
