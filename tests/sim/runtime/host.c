// The program's own allocations, which the linker's --wrap sends here to be counted and failed.
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "sim.h"

#define WRAPPED(name) extern __typeof__(name) __real_##name, __wrap_##name

WRAPPED(malloc);
WRAPPED(calloc);
WRAPPED(realloc);
WRAPPED(aligned_alloc);
WRAPPED(posix_memalign);
WRAPPED(strdup);
WRAPPED(strndup);
WRAPPED(mmap);
WRAPPED(pthread_create);
void *__real_dlopen(const char *path, int flags);
void *__wrap_dlopen(const char *path, int flags);

static _Atomic uint64_t allocations;

// Relaxed, so that it orders no threads in the eyes of the thread sanitizer.
static bool allocation_fails(void) {
    if (atomic_fetch_add_explicit(&allocations, 1, memory_order_relaxed) + 1 != sim.fail_allocation)
        return false;
    errno = ENOMEM;
    return true;
}

uint64_t sim_host_allocations(void) {
    return allocations;
}

void *__wrap_malloc(size_t size) {
    return allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size) {
    return allocation_fails() ? NULL : __real_realloc(old, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return allocation_fails() ? NULL : __real_aligned_alloc(alignment, size);
}

int __wrap_posix_memalign(void **result, size_t alignment, size_t size) {
    return allocation_fails() ? ENOMEM : __real_posix_memalign(result, alignment, size);
}

char *__wrap_strdup(const char *text) {
    return allocation_fails() ? NULL : __real_strdup(text);
}

char *__wrap_strndup(const char *text, size_t length) {
    return allocation_fails() ? NULL : __real_strndup(text, length);
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    return allocation_fails() ? MAP_FAILED
                              : __real_mmap(address, size, protection, flags, file, offset);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument) {
    return allocation_fails() ? EAGAIN
                              : __real_pthread_create(thread, attributes, function, argument);
}

// Asking for a file that does not exist leaves the usual message for dlerror.
void *__wrap_dlopen(const char *path, int flags) {
    bool hidden = sim.hide_nvrtc && path && strstr(path, "nvrtc");
    return __real_dlopen(hidden ? "/nonexistent/libnvrtc.so" : path, flags);
}

void *sim_allocate(size_t size) {
    void *memory = __real_calloc(1, size);
    if (!memory)
        sim_violation("the simulator is out of memory");
    return memory;
}

char *sim_reserve(size_t size) {
    void *pages =
        __real_mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        sim_violation("the simulator is out of address space");
    return pages;
}
