// Uses and misuses of the runtime. test_runtime.py says what each must lead to.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

static const char empty_kernel[] = "extern \"C\" __global__ void probe() {}";
static struct slot *own, *foreign; // of the current device, and of another

static void wait_and_print(struct slot *slot) {
    CHECK(cudaEventRecord(slot->event, slot->stream));
    CHECK(cudaEventSynchronize(slot->event));
    printf("%x\n", slot->host[1]);
}

static void round_trips(void) {
    for (int i = 0; i < 4; i++) {
        struct slot *slot = i < 2 ? own : foreign;
        CHECK(cudaSetDevice(slot->ordinal));
        slot->host[1] = 0x10;
        upload(slot);
        download(slot);
        wait_and_print(slot);
    }
}

static void read_new_memory(void) {
    download(own);
    wait_and_print(own);
}

static void read_before_event(void) {
    CHECK(cudaMemsetAsync(own->device, 1, SLOT_BYTES, own->stream));
    download(own);
    printf("%x\n", own->host[1]);
    wait_and_print(own);
}

// Prints the value of the stream that wrote last.
static void race_two_streams(void) {
    cudaStream_t stream = NULL;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaMemsetAsync(own->device, 1, SLOT_BYTES, stream));
    CHECK(cudaMemsetAsync(own->device, 2, SLOT_BYTES, own->stream));
    download(own);
    wait_and_print(own);
    CHECK(cudaStreamDestroy(stream));
}

static void *allocate(void *unused) {
    void *memory = NULL;
    CHECK(cudaMalloc(&memory, 1));
    return unused;
}

static void no_device_chosen(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, allocate, NULL) == 0)
        pthread_join(thread, NULL);
}

static void foreign_stream(void) {
    CHECK(cudaMemsetAsync(own->device, 0, 1, foreign->stream));
}

static void foreign_memory(void) {
    CHECK(cudaMemsetAsync(foreign->device, 0, 1, own->stream));
}

static void foreign_event(void) {
    CHECK(cudaEventRecord(foreign->event, own->stream));
}

static void foreign_function(void) {
    CUfunction function = load_kernel(own, empty_kernel);
    CHECK(cudaSetDevice(foreign->ordinal));
    CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, foreign->stream, NULL, NULL));
}

static void default_stream(void) {
    CHECK(cudaMemsetAsync(own->device, 0, 1, NULL));
}

static void destroyed_stream(void) {
    CHECK(cudaStreamDestroy(own->stream));
    upload(own);
}

static void destroyed_event(void) {
    CHECK(cudaEventDestroy(own->event));
    CHECK(cudaEventSynchronize(own->event));
}

static void copy_past_end(void) {
    CHECK(cudaMemsetAsync(own->device + 1, 0, SLOT_BYTES, own->stream));
}

static void copy_to_freed(void) {
    CHECK(cudaFree(own->device));
    upload(own);
}

static void kernel_on_freed(void) {
    CUfunction function = load_kernel(own, "extern \"C\" __global__ void probe(int *x) {*x = 1;}");
    CHECK(cudaFree(own->device));
    CHECK(
        cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, own->stream, (void *[]){&own->device}, NULL));
    CHECK(cudaStreamSynchronize(own->stream));
}

static void double_free(void) {
    CHECK(cudaFree(own->device));
}

static void host_reads_device(void) {
    printf("%d\n", *own->device);
}

static void reuse_during_upload(void) {
    upload(own);
    own->host[SLOT_WORDS - 1] = 1;
}

static void reuse_during_download(void) {
    download(own);
    own->host[0] = 1;
}

static void unpin_during_copy(void) {
    upload(own);
    CHECK(cudaHostUnregister(own->host));
}

static void leak_memory(void) {
    own->device = NULL;
}

static void leak_stream(void) {
    own->stream = NULL;
}

static void leak_event(void) {
    own->event = NULL;
}

static void leak_module(void) {
    load_kernel(own, empty_kernel);
    own->module = NULL;
}

static void leak_pin(void) {
    static char memory[8];
    CHECK(cudaHostRegister(memory, sizeof memory, cudaHostRegisterPortable));
}

static void exhaust_device(void) {
    void *memory = NULL;
    CHECK(cudaMalloc(&memory, 1 << 20));
    CHECK(cudaFree(memory));
}

static void allocate_on_host(void) {
    void *volatile memory[] = {malloc(1), calloc(1, 1), aligned_alloc(64, 64), strdup("")};
    for (size_t i = 0; i < COUNT_OF(memory); i++) {
        printf("%s\n", memory[i] ? "allocated" : "failed");
        free(memory[i]);
    }
}

#define NAMED(function) #function, function

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {NAMED(round_trips)},
    {NAMED(read_new_memory)},
    {NAMED(read_before_event)},
    {NAMED(race_two_streams)},
    {NAMED(no_device_chosen)},
    {NAMED(foreign_stream)},
    {NAMED(foreign_memory)},
    {NAMED(foreign_event)},
    {NAMED(foreign_function)},
    {NAMED(default_stream)},
    {NAMED(destroyed_stream)},
    {NAMED(destroyed_event)},
    {NAMED(copy_past_end)},
    {NAMED(copy_to_freed)},
    {NAMED(kernel_on_freed)},
    {NAMED(double_free)},
    {NAMED(host_reads_device)},
    {NAMED(reuse_during_upload)},
    {NAMED(reuse_during_download)},
    {NAMED(unpin_during_copy)},
    {NAMED(leak_memory)},
    {NAMED(leak_stream)},
    {NAMED(leak_event)},
    {NAMED(leak_module)},
    {NAMED(leak_pin)},
    {NAMED(exhaust_device)},
    {NAMED(allocate_on_host)},
};

int run_scenario(const char *name, struct slot *first, struct slot *second) {
    own = first;
    foreign = second;
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        if (strcmp(scenarios[i].name, name) == 0) {
            scenarios[i].run();
            return 1;
        }
    }
    return 0;
}
