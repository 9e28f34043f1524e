#include "device/user/twin_compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/path.h"
#include "device/kernel_cache.h"
#include "kernels/user/compile_error.h"
#include "kernels/user/source.h"

#define LARGEST_FILE ((size_t)256 << 20)

static const char *const flags[] = {
    "-O2", "-fPIC", "-shared", "-fvisibility=hidden",
    // Every operation rounds once, and integers wrap, as on the GPU.
    "-fno-fast-math", "-ffp-contract=off", "-fno-math-errno", "-fwrapv", "-fno-strict-aliasing",
    // A huge local array then faults, instead of reaching into another thread's stack.
    "-fstack-clash-protection",
    // A function that does not exist is an error now, not when it is called.
    "-Werror=implicit-function-declaration", "-Wl,-z,defs", "-lm"};

// One use of the compiler, in a temporary folder.
struct compilation {
    struct arena arena;
    const struct user_function *function;
    const char *source, *library, *log; // paths in that folder
    const char **command;
};

// Returns the compiler's command, which may have several words, as in "ccache gcc".
static const char *compiler_command(void) {
    const char *named = getenv("CC");
    return named && named[strspn(named, " \t")] ? named : "cc";
}

// Returns a hash of the compiler, its flags and the kind of machine, since machines of several
// kinds may share a cache.
static uint64_t compiler_identity(void) {
    struct utsname machine = {0};
    struct label library = {""};
    uname(&machine);
    confstr(_CS_GNU_LIBC_VERSION, library.text, sizeof library.text);
    const char *facts[] = {compiler_command(), machine.machine, library.text};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        hash = XXH3_64bits_withSeed(facts[i], strlen(facts[i]), hash);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        hash = XXH3_64bits_withSeed(flags[i], strlen(flags[i]), hash);
    return hash;
}

static enum status build_command(struct compilation *compilation, const char *folder,
                                 struct error *error) {
    struct arena *arena = &compilation->arena;
    char *words = arena_format(arena, "%s", compiler_command()), *rest = NULL;
    compilation->source = path_join(arena, folder, "twin.c");
    compilation->library = path_join(arena, folder, "twin.so");
    compilation->log = path_join(arena, folder, "twin.log");
    compilation->command = arena_allocate(arena, strlen(compiler_command()) + COUNT_OF(flags) + 4,
                                          sizeof *compilation->command);
    if (!words || !compilation->source || !compilation->library || !compilation->log ||
        !compilation->command)
        return fail_memory(error);
    const char **next = compilation->command;
    for (char *word = strtok_r(words, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        *next++ = word;
    *next++ = compilation->source;
    *next++ = "-o";
    *next++ = compilation->library;
    memcpy(next, flags, sizeof flags);
    return STATUS_OK;
}

// Returns the `cc` in the program's own folder, or NULL. A build with conda's compiler links one.
static const char *compiler_beside_program(struct arena *arena) {
    char program[PATH_MAX];
    const char *folder = realpath("/proc/self/exe", program) ? path_folder(arena, program) : NULL;
    const char *compiler = folder ? path_join(arena, folder, "cc") : NULL;
    return compiler && access(compiler, X_OK) == 0 ? compiler : NULL;
}

// Starts the compiler, with its output going to the log. Returns 0, or an errno.
static int spawn(const struct compilation *compilation, pid_t *child) {
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause)
        return cause;
    cause = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, compilation->log,
                                             O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (!cause)
        cause = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (!cause)
        cause = posix_spawnp(child, compilation->command[0], &actions, NULL,
                             (char *const *)compilation->command, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static enum status run_compiler(struct compilation *compilation, const char *source, bool *accepted,
                                struct text *log, struct error *error) {
    TRY(file_store(compilation->source, source, strlen(source), error));
    pid_t child = 0;
    int cause = spawn(compilation, &child);
    const char *beside = cause == ENOENT && strcmp(compilation->command[0], "cc") == 0
                             ? compiler_beside_program(&compilation->arena)
                             : NULL;
    if (beside) {
        compilation->command[0] = beside;
        cause = spawn(compilation, &child);
    }
    if ((errno = cause))
        return fail_system(error, STATUS_FAILED,
                           "the twin of the kernel '%s' needs a C compiler (install the package "
                           "gcc, or name one in CC); cannot run %s",
                           compilation->function->kernel->name, compilation->command[0]);
    int ending = 0;
    while (waitpid(child, &ending, 0) < 0)
        if (errno != EINTR)
            return fail_system(error, STATUS_FAILED, "cannot wait for %s", compilation->command[0]);
    if (WIFSIGNALED(ending)) {
        int number = WTERMSIG(ending);
        bool asked = number == SIGINT || number == SIGTERM || number == SIGHUP;
        return fail(error, asked ? STATUS_INTERRUPTED : STATUS_FAILED,
                    "the C compiler %s was ended by signal %d", compilation->command[0], number);
    }
    *accepted = WEXITSTATUS(ending) == 0;
    return file_load(compilation->log, LARGEST_FILE, log, error);
}

// Reports why the compiler rejected the source. Trials tell apart a compiler that rejects
// everything, a mistake in the twin, and a call that does not suit it.
static enum status explain(struct compilation *compilation, const char *log, struct error *error) {
    const struct user_function *function = compilation->function;
    struct text trivial_log = {0}, own_log = {0};
    bool works = false, compiles = false;
    if (run_compiler(compilation, "int gpubatch;\n", &works, &trivial_log, error) == STATUS_OK &&
        !works)
        fail(error, STATUS_FAILED, "the C compiler %s does not work; name gcc or clang in CC\n%s",
             compilation->command[0], text_string(&trivial_log));
    if (works && run_compiler(compilation, function->kernel->sources[USER_CPU].text, &compiles,
                              &own_log, error) == STATUS_OK) {
        if (compiles)
            user_report_call_error(function, USER_CPU, log, error);
        else
            user_report_text_error(function, USER_CPU, text_string(&own_log), error);
    }
    text_free(&trivial_log);
    text_free(&own_log);
    return error->status;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about;
    (void)kind;
    (void)walk;
    return remove(path);
}

static enum status compile_in_folder(struct compilation *compilation, const char *source,
                                     struct text *image, struct error *error) {
    const char *parent = getenv("TMPDIR");
    parent = parent && parent[0] ? parent : "/tmp";
    char *folder = arena_format(&compilation->arena, "%s/gpubatch-XXXXXX", parent);
    if (!folder)
        return fail_memory(error);
    if (!mkdtemp(folder))
        return fail_system(error, STATUS_FAILED, "cannot create a folder in %s", parent);
    struct text log = {0};
    bool accepted = false;
    if (build_command(compilation, folder, error) == STATUS_OK &&
        run_compiler(compilation, source, &accepted, &log, error) == STATUS_OK) {
        if (!accepted)
            explain(compilation, text_string(&log), error);
        else if (access(compilation->library, F_OK) != 0)
            fail(error, STATUS_FAILED, "the C compiler %s made no library",
                 compilation->command[0]);
        else
            file_load(compilation->library, LARGEST_FILE, image, error);
    }
    text_free(&log);
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return error->status;
}

struct library_request {
    const struct user_function *function;
    const char *source;
};

static enum status make_library(void *context, const char *key, struct text *code,
                                struct error *error) {
    const struct library_request *request = context;
    struct compilation compilation = {.function = request->function};
    if (!kernel_cache_load(key, code) &&
        compile_in_folder(&compilation, request->source, code, error) == STATUS_OK)
        kernel_cache_store(key, code);
    arena_free(&compilation.arena);
    return error->status;
}

enum status twin_compile(const struct user_function *function, const struct image **image,
                         struct error *error) {
    struct text source = {0};
    user_write_source(function, USER_CPU, &source);
    if (source.failed)
        fail_memory(error);
    else
        image_get(image, kernel_cache_key(compiler_identity(), source.data, "twin"), make_library,
                  &(struct library_request){function, source.data}, error);
    text_free(&source);
    return error->status;
}
