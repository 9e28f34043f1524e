#include "format/hdf5/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/label.h"

// Each series has its own binary interface, so the library must be of the headers' series.
#if H5_VERS_MAJOR == 1 && H5_VERS_MINOR == 10 && H5_VERS_RELEASE >= 7
#define INTERFACE "103"
#elif H5_VERS_MAJOR == 1 && H5_VERS_MINOR == 12
#define INTERFACE "200"
#elif H5_VERS_MAJOR == 1 && H5_VERS_MINOR == 14
#define INTERFACE "310"
#elif H5_VERS_MAJOR == 2
#define INTERFACE "320"
#else
#error "libhdf5 must be 1.10.7 or later, and of the series 1.10, 1.12, 1.14 or 2"
#endif

// Some names are macros for a numbered version, which an argument expands to before it is quoted.
#define QUOTED(name) #name
#define SYMBOL(name) {QUOTED(name), offsetof(struct hdf5_symbols, name)},

static const struct {
    const char *name;
    size_t offset;
} symbols[] = {HDF5_SYMBOLS(SYMBOL)};

struct hdf5_symbols hdf5;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool loaded;
static hid_t temporaries[256];
static size_t temporary_count;
static struct label cause;
static hid_t cause_code = H5I_INVALID_HID; // the library's minor error code for `cause`
static int system_failure;

static enum status load(struct error *error) {
    // The symbols are made global for filter plugins, which expect the program to have linked the
    // library.
    void *library = dlopen("libhdf5_serial.so." INTERFACE, RTLD_LAZY | RTLD_GLOBAL);
    library = library ? library : dlopen("libhdf5.so." INTERFACE, RTLD_LAZY | RTLD_GLOBAL);
    if (!library)
        return fail(error, STATUS_FAILED,
                    "HDF5 files need libhdf5 %d.%d (Debian's libhdf5-dev brings it): %s",
                    H5_VERS_MAJOR, H5_VERS_MINOR, dlerror());
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return fail(error, STATUS_FAILED, "cannot use libhdf5: %s", dlerror());
        memcpy((char *)&hdf5 + symbols[i].offset, &address, sizeof address);
    }
    // After a damaged file, the library's clean-up at exit can print complaints. Nothing needs that
    // clean-up.
    hdf5.H5dont_atexit();
    if (hdf5.H5open() < 0)
        return fail(error, STATUS_FAILED, "libhdf5 failed to start");
    loaded = true;
    return STATUS_OK;
}

static herr_t note_innermost(unsigned depth, const H5E_error2_t *entry, void *unused) {
    (void)unused;
    if (depth == 0)
        cause_code = entry->min_num;
    if (depth == 0 && entry->desc)
        cause = label_format("%.*s", (int)strcspn(entry->desc, "\n"), entry->desc);
    return 0;
}

// Notes the innermost cause of a failure. This replaces the library's handler, which prints the
// whole stack.
static herr_t note_failure(hid_t stack, void *unused) {
    return cause.text[0] ? 0 : hdf5.H5Ewalk2(stack, H5E_WALK_UPWARD, note_innermost, unused);
}

enum status hdf5_lock(struct error *error) {
    pthread_mutex_lock(&mutex);
    if (!loaded && load(error) != STATUS_OK) {
        pthread_mutex_unlock(&mutex);
        return error->status;
    }
    // A thread-safe build of the library has a handler for each thread.
    static _Thread_local bool has_handler;
    if (!has_handler)
        has_handler = hdf5.H5Eset_auto2(H5E_DEFAULT, note_failure, NULL) >= 0;
    hdf5_forget_failure();
    system_failure = 0;
    return STATUS_OK;
}

void hdf5_unlock(void) {
    hdf5_close_since(0);
    pthread_mutex_unlock(&mutex);
}

hid_t hdf5_temporary(hid_t identifier) {
    if (identifier < 0)
        return identifier;
    if (temporary_count < COUNT_OF(temporaries))
        return temporaries[temporary_count++] = identifier;
    hdf5.H5Idec_ref(identifier);
    cause = label_format("too many objects are open");
    return H5I_INVALID_HID;
}

size_t hdf5_mark(void) {
    return temporary_count;
}

void hdf5_close_since(size_t mark) {
    while (temporary_count > mark)
        hdf5.H5Idec_ref(temporaries[--temporary_count]);
}

const char *hdf5_cause(void) {
    if (system_failure)
        return strerror(system_failure);
    return cause.text[0] ? cause.text : "its description is damaged";
}

bool hdf5_cause_is_truncation(void) {
    return !system_failure && cause_code == *hdf5.H5E_TRUNCATED_g;
}

void hdf5_forget_failure(void) {
    cause_code = H5I_INVALID_HID;
    cause.text[0] = '\0';
}

enum status hdf5_fail(struct error *error, enum status status, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!system_failure)
        return fail(error, status, "%s: %s", text, hdf5_cause());
    errno = system_failure;
    return fail_system(error, STATUS_FAILED, "%s", text);
}

herr_t hdf5_note_system_failure(void) {
    system_failure = system_failure ? system_failure : errno;
    return -1;
}

bool hdf5_system_has_failed(void) {
    return system_failure != 0;
}
