#include "compile.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cache.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_ARGUMENTS 128

__asm__(".pushsection .rodata\n"
        "prelude_text: .incbin \"tests/sim/nvrtc/prelude.hpp\"\n.byte 0\n"
        "module_abi_text: .incbin \"tests/sim/module_abi.h\"\n.byte 0\n"
        ".popsection");
extern const char prelude_text[] __attribute__((visibility("hidden")));
extern const char module_abi_text[] __attribute__((visibility("hidden")));

// Both runs of the compiler get these flags. As under NVRTC, no system header can be found.
static const char *const language_flags[] = {"g++",       "-x", "c++",   "-std=c++17",
                                             "-nostdinc", "-w", "-undef"};

static const char *const preprocess_flags[] = {
    "-E", "-D__CUDACC_RTC__", "-D__CUDACC__", "-I.", "-include", "sim_prelude.hpp", "-o", "sim.ii"};

static const char *const build_flags[] = {
    "-D__global__=__attribute__((visibility(\"default\")))",
    "-D__shared__=static __attribute__((section(\"sim_shared\")))",
    "-D__launch_bounds__(...)=",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-strict-aliasing",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-asynchronous-unwind-tables",
    "-fno-threadsafe-statics",
    "-fno-weak", // lets inline functions put their shared variables in the same section
    "-fvisibility=hidden",
#ifdef __aarch64__
    "-mno-outline-atomics", // those are calls into libgcc, which is not linked
#endif
#ifdef __SANITIZE_ADDRESS__
    "-O0", // with the checks, -Og takes 0.43 s where this takes 0.25
    "-g1",
    "-fsanitize=address,undefined",
    "-fsanitize-sections=sim_shared",
    "-fno-sanitize=null", // that is a crash, which the runtime turns into a CUDA error
    "-fno-sanitize-recover=all",
    "--param=asan-use-after-return=0", // its fake frames belong to a thread, not to a fiber
#else
    "-Og", // compiles as fast as -O0 and runs five times faster; -O1 compiles half as long again
#endif
    "-pipe",
    "-fPIC",
    "-shared",
    "-nostdlib",
    "-Wl,-Bsymbolic",
    "sim.cpp",
    "-o",
    "sim.so",
};

struct command {
    const char *words[MAX_ARGUMENTS + 1];
    size_t count;
};

static void add_words(struct command *command, const char *const *words, size_t count) {
    if (command->count + count > MAX_ARGUMENTS)
        abort();
    memcpy(command->words + command->count, words, count * sizeof *words);
    command->count += count;
}

// Runs the command in `folder`, and appends all its output to the file `log` there.
static bool run(const char *folder, const struct command *command, const char *log) {
    // glibc 2.28 has no file action that changes the folder.
    struct command in_folder = {.words = {"env", "--chdir", folder}, .count = 3};
    add_words(&in_folder, command->words, command->count);
    char log_path[PATH_MAX];
    snprintf(log_path, sizeof log_path, "%s/%s", folder, log);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, log_path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    posix_spawn_file_actions_adddup2(&actions, 1, 2);
    pid_t child = 0;
    int failure =
        posix_spawnp(&child, "env", &actions, NULL, (char *const *)in_folder.words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure) {
        fprintf(stderr, "sim: cannot start env: %s\n", strerror(failure));
        return false;
    }
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFEXITED(status) && WEXITSTATUS(status) == 127) // env did not find it
        fprintf(stderr, "sim: cannot start %s\n", command->words[0]);
    return status == 0;
}

// Creates the folders in `name` too.
static FILE *open_in(const char *folder, const char *name, const char *mode) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        return NULL;
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return fopen(path, mode);
}

static bool write_text(const char *folder, const char *name, const char *text) {
    FILE *file = open_in(folder, name, "we");
    if (!file)
        return false;
    fputs(text, file);
    return fclose(file) == 0;
}

static bool read_bytes(const char *folder, const char *name, struct bytes *bytes) {
    FILE *file = open_in(folder, name, "re");
    if (!file)
        return false;
    struct stat status;
    free(bytes->data);
    *bytes = (struct bytes){0};
    if (fstat(fileno(file), &status) == 0)
        bytes->data = calloc((size_t)status.st_size + 1, 1);
    if (bytes->data)
        bytes->size = fread(bytes->data, 1, (size_t)status.st_size, file);
    fclose(file);
    return bytes->data != NULL;
}

static bool preprocess(const char *folder, const struct compilation *compilation) {
    if (!write_text(folder, "sim_prelude.hpp", prelude_text) ||
        !write_text(folder, "module_abi.h", module_abi_text))
        return false;
    for (size_t i = 0; i < compilation->source_count; i++) {
        if (!write_text(folder, compilation->sources[i].name, compilation->sources[i].text))
            return false;
    }
    char architecture[32];
    snprintf(architecture, sizeof architecture, "-D__CUDA_ARCH__=%d0", compilation->architecture);
    struct command command = {0};
    add_words(&command, language_flags, COUNT_OF(language_flags));
    add_words(&command, preprocess_flags, COUNT_OF(preprocess_flags));
    add_words(&command, (const char *[]){architecture, compilation->sources[0].name}, 2);
    for (size_t i = 0; i < compilation->option_count; i++) {
        if (strncmp(compilation->options[i], "-D", 2) == 0)
            add_words(&command, &compilation->options[i], 1);
    }
    return run(folder, &command, "sim.log");
}

// Turns the preprocessed sim.ii into sim.cpp, which is all that the compiler then reads.
static bool write_final_source(const char *folder) {
    struct bytes text = {0};
    bool pruned = read_bytes(folder, "sim.ii", &text) && prune_unused_functions(text.data);
    FILE *file = pruned ? open_in(folder, "sim.cpp", "we") : NULL;
    if (file)
        write_with_kernel_table(file, text.data);
    free(text.data);
    return file && fclose(file) == 0;
}

static bool add_file_to_key(XXH128_hash_t *key, const char *folder, const char *name) {
    struct bytes text = {0};
    bool found = read_bytes(folder, name, &text);
    if (found)
        test_cache_add(key, text.data);
    free(text.data);
    return found;
}

// Starts a key with the compiler's version and configuration, which a process asks for once.
static bool start_key(XXH128_hash_t *key, const char *folder) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static XXH128_hash_t compiler;
    static bool known;
    struct command command = {.words = {language_flags[0], "-v"}, .count = 2};
    pthread_mutex_lock(&lock);
    if (!known)
        known = run(folder, &command, "sim.version") &&
                add_file_to_key(&compiler, folder, "sim.version");
    bool started = known;
    *key = compiler;
    pthread_mutex_unlock(&lock);
    return started;
}

// Only x86-64 has processors without fma.
static bool has_optional_fma(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

static bool build(const char *folder, struct bytes results[RESULT_PARTS]) {
    struct command command = {0};
    add_words(&command, language_flags, COUNT_OF(language_flags));
    add_words(&command, build_flags, COUNT_OF(build_flags));
    if (has_optional_fma()) // else fma and rint are calls, with the same results
        add_words(&command, (const char *[]){"-mfma"}, 1);

    XXH128_hash_t key;
    if (!start_key(&key, folder) || !add_file_to_key(&key, folder, "sim.cpp"))
        return false;
    for (size_t i = 0; i < command.count; i++)
        test_cache_add(&key, command.words[i]);
    if (test_cache_load(key, results))
        return true;
    if (!run(folder, &command, "sim.log") || !read_bytes(folder, "sim.so", &results[RESULT_CUBIN]))
        return false;
    test_cache_store(key, results);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

bool compile_for_host(const struct compilation *compilation, struct bytes results[RESULT_PARTS]) {
    const char *temporary = getenv("TMPDIR");
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/gpubatch-sim-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return false;
    bool built =
        preprocess(folder, compilation) && write_final_source(folder) && build(folder, results);
    read_bytes(folder, "sim.log", &results[RESULT_LOG]);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return built;
}

static unsigned hash_text(unsigned hash, const char *text) {
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash;
}

unsigned compiler_fingerprint(void) {
    unsigned hash = hash_text(hash_text(2166136261U, prelude_text), module_abi_text);
    for (size_t i = 0; i < COUNT_OF(build_flags); i++)
        hash = hash_text(hash, build_flags[i]);
    return hash + has_optional_fma();
}
