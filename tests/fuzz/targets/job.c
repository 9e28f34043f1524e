// The input is a job file. It is read and planned: no kernel is compiled, and nothing is written.
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

static const char path[] = "job.yaml";

// Every path that a job names goes through path_join, after escapes and params have had their say.
// The linker's --wrap sends those calls here, where one that could leave the folder is replaced.
const char *real_join(struct arena *, const char *, const char *) __asm__("__real_path_join");
const char *confined_join(struct arena *, const char *, const char *) __asm__("__wrap_path_join");

const char *confined_join(struct arena *arena, const char *folder, const char *name) {
    bool inside = !strchr(name, '/') && name[0] != '.' && name[0] != '\\';
    return real_join(arena, folder, inside ? name : "outside");
}

static void write_text(const char *name, const char *text) {
    write_file(name, text, strlen(text));
}

static void write_npy(const char *name, const char *type, const char *shape, int bytes) {
    struct text file = {0};
    text_append(&file, "\223NUMPY\1\0\100\0", 10);
    text_format(&file, "%-63s\n%*s",
                label_format("{'descr':'%s','fortran_order':False,'shape':%s}", type, shape).text,
                bytes, "");
    write_file(name, file.data, file.length);
    text_free(&file);
}

static void prepare(void) {
    write_npy("a1.npy", "<f4", "(6,4)", 96);
    write_npy("a2.npy", "<f4", "(2,4)", 32);
    write_npy("b.npy", ">i2", "(6,)", 12);
    write_npy("c.npy", "|b1", "()", 1);
    write_text("d.csv", "t;v\n1;2,5\n2;-999\n");
    static const char tensors[] =
        "\x35\0\0\0\0\0\0\0{\"w\":{\"dtype\":\"U8\",\"shape\":[2],\"data_offsets\":[0,2]}}ab";
    write_file("e.safetensors", tensors, sizeof tensors - 1);
    write_text("k.cu", "#include \"k.h\"\nextern \"C\" __global__ void k() {}\n");
    write_text("k.c", "#include \"k.h\"\nvoid k() {}\n");
    write_text("k.h", "#pragma once\n#include <math.h>\n");
}

static void run(const char *data, size_t size) {
    struct job job;
    struct error error = {0};
    char *text = terminated(data, size);
    enum status status = job_parse(&job, path, text, &error);
    if (status == STATUS_OK) {
        require_success(status, &error);
        require(job.output_count + job.expectation_count > 0, "a job does something");
        require_sound_plans(&job);
    } else {
        require_refusal_at_line(status, &error, path);
    }
    job_close(&job);
    free(text);
}

const struct fuzz_target job_target = {.name = "job", .prepare = prepare, .run = run};
