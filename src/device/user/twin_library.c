#include "device/user/twin_library.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "device/user/twin_compiler.h"
#include "kernels/user/source.h"

struct twin_library {
    // The loader knows a library by its path, which holds this descriptor's number. So the
    // descriptor stays open, lest another library get the same path.
    int descriptor;
    void *handle;
};

// Loads the library from a file in memory, since the cache may be absent and servers mount /tmp
// without the right to execute.
static enum status open_library(struct user_function *function, const struct text *image,
                                struct error *error) {
    struct twin_library *library = function->twin_library;
    const char *name = function->kernel->name;
    library->descriptor = memfd_create("twin", MFD_CLOEXEC);
    if (library->descriptor < 0)
        return fail_system(error, STATUS_FAILED, "cannot load the twin of the kernel '%s'", name);
    struct label path = label_format("/proc/self/fd/%d", library->descriptor);
    TRY(file_write_at(library->descriptor, path.text, image->data, image->length, 0, error));
    library->handle = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    void *entry = library->handle ? dlsym(library->handle, USER_TWIN_ENTRY) : NULL;
    if (!entry)
        return fail(error, STATUS_FAILED, "cannot load the twin of the kernel '%s': %s", name,
                    dlerror());
    memcpy(&function->twin, &entry, sizeof entry);
    return STATUS_OK;
}

enum status twin_library_load(struct user_function *function, struct arena *arena,
                              struct error *error) {
    function->twin_library = arena_allocate(arena, 1, sizeof *function->twin_library);
    if (!function->twin_library)
        return fail_memory(error);
    function->twin_library->descriptor = -1;
    const struct image *image = NULL;
    if (twin_compile(function, &image, error) == STATUS_OK)
        open_library(function, &image->code, error);
    image_put(image);
    return error->status;
}

void twin_library_unload(struct user_function *function) {
    const struct twin_library *library = function->twin_library;
    if (library && library->handle)
        dlclose(library->handle);
    if (library && library->descriptor >= 0)
        close(library->descriptor);
    function->twin_library = NULL;
    function->twin = NULL;
}
