// The .npy reader and the headers that it writes.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/format.h"
#include "tests/unit/scratch.h"

// After the product's headers, since it defines a macro `fail`.
#include <cmocka.h>

static char *shared_data; // absolute, or NULL if the folder is absent

static void write_npy(int version, const char *dict, int padding, const void *data, size_t size) {
    struct text file = {0};
    uint32_t length = (uint32_t)strlen(dict) + (uint32_t)padding + 1;
    text_format(&file, "\223NUMPY%c%c", version, 0);
    for (int i = 0; i < (version == 1 ? 2 : 4); i++)
        text_format(&file, "%c", (int)(length >> 8 * i & 0xff));
    text_format(&file, "%s%*s\n", dict, padding, "");
    text_append(&file, data, size);
    scratch_write("a.npy", file.data, file.length);
    text_free(&file);
}

static struct label dict_of(const char *descr, bool fortran, const char *shape) {
    return label_format("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }", descr,
                        fortran ? "True" : "False", shape);
}

static struct source open_path(const char *path) {
    struct source source;
    struct error error = {0};
    if (source_open(&source, path, NULL, &error) != STATUS_OK)
        fail_msg("%s", error.message);
    return source;
}

static void read_range(const struct source *source, int64_t first, int64_t count, void *elements) {
    struct error error = {0};
    if (source_read(source, first, count, elements, &error) != STATUS_OK)
        fail_msg("%s", error.message);
}

static void assert_refused(const char *path, const char *cause) {
    struct source source;
    struct error error = {0};
    assert_int_equal(source_open(&source, path, NULL, &error), STATUS_INVALID);
    assert_mentions(error.message, path);
    assert_mentions(error.message, cause);
}

static void test_versions_and_long_headers(void **state) {
    (void)state;
    const int16_t stored[] = {1, 4, 2, 5, 3, 6}, expected[] = {1, 2, 3, 4, 5, 6};
    for (int version = 1; version <= 3; version++) {
        write_npy(version, dict_of("<i2", true, "(2, 3)").text, version == 1 ? 1024 : 70000, stored,
                  sizeof stored);
        struct source source = open_path("a.npy");
        int16_t elements[6];
        read_range(&source, 0, 6, elements);
        assert_memory_equal(elements, expected, sizeof expected);
        source_close(&source);
    }
}

static void test_types_and_shapes(void **state) {
    (void)state;
    static const struct {
        const char *dict, *shape;
        size_t size;
        enum dtype dtype;
        bool swapped;
    } cases[] = {
        {"{'descr': '>f2', 'fortran_order': False, 'shape': ()}", "()", 2, DTYPE_FLOAT16, true},
        {"{'descr':'>u1','fortran_order':True,'shape':(2L,)}", "(2,)", 2, DTYPE_UINT8, false},
        {"{'descr': '<c8', 'fortran_order': True, 'shape': (3, 0, 2)}", "(3, 0, 2)", 0,
         DTYPE_COMPLEX64, false},
        {"{\"shape\": (1, 1), \"fortran_order\": False, \"descr\": \"=i8\"}", "(1, 1)", 8,
         DTYPE_INT64, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char data[8] = {0};
        write_npy(1, cases[i].dict, 0, data, cases[i].size);
        struct source source = open_path("a.npy");
        assert_int_equal(source.dtype, cases[i].dtype);
        assert_int_equal(source.swapped, cases[i].swapped);
        assert_string_equal(shape_format(&source.shape).text, cases[i].shape);
        read_range(&source, 0, shape_elements(&source.shape), data);
        source_close(&source);
    }
}

static uint8_t pattern(int64_t flat, int64_t byte) {
    return (uint8_t)((uint64_t)(flat * 16 + byte) * UINT64_C(0x9e3779b97f4a7c15) >> 56);
}

static int64_t fortran_position(const struct shape *shape, int64_t flat) {
    int64_t position = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        position = position * shape->lengths[axis] + flat % shape->lengths[axis];
        flat /= shape->lengths[axis];
    }
    return position;
}

static void check_fortran(const struct shape *shape, const char *descr, int64_t size) {
    int64_t total = shape_elements(shape);
    uint8_t *data = test_malloc((size_t)(total * size));
    for (int64_t i = 0; i < total * size; i++)
        data[fortran_position(shape, i / size) * size + i % size] = pattern(i / size, i % size);
    write_npy(1, dict_of(descr, true, shape_format(shape).text).text, 0, data,
              (size_t)(total * size));
    test_free(data);
    struct source source = open_path("a.npy");
    const int64_t ranges[][2] = {
        {0, total}, {1, total - 2}, {total / 3, total / 50 + 1}, {total - 1, 1}, {7, total / 2}};
    for (size_t range = 0; range < COUNT_OF(ranges); range++) {
        int64_t first = ranges[range][0], count = ranges[range][1], wrong = 0;
        data = test_malloc((size_t)(count * size));
        read_range(&source, first, count, data);
        for (int64_t i = 0; i < count * size; i++)
            wrong += data[i] != pattern(first + i / size, i % size);
        test_free(data);
        assert_int_equal(wrong, 0);
    }
    source_close(&source);
}

static void test_fortran_order_in_any_range(void **state) {
    (void)state;
    check_fortran(&(struct shape){2, {100003, 3}}, "<f4", 4);
    check_fortran(&(struct shape){2, {3, 100003}}, "<i2", 2);
    check_fortran(&(struct shape){2, {701, 307}}, "<f8", 8);
    check_fortran(&(struct shape){3, {41, 37, 43}}, "<c16", 16);
    check_fortran(&(struct shape){4, {1, 5003, 1, 67}}, "|u1", 1);
    check_fortran(&(struct shape){8, {2, 3, 4, 5, 1, 7, 8, 9}}, "<f8", 8);
}

static void test_bad_headers(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"|O", "(1,)", "byte 20: the dtype '|O' holds pickled"},
        {"<U2", "(1,)", "strings"},
        {"<M8[s]", "(1,)", "dates"},
        {"<f16", "(1,)", "not supported"},
        {"", "(1,)", "not supported"},
        {"<f8", "(2,)", "truncated"},
        {"<f8", "(281474976710656,)", "truncated"},
        {"<f4", "(1,)", "longer than its header says"},
        {"<f8", "(-1,)", "expected a length"},
        {"<f8", "(99999999999999999999999999,)", "2^48"},
        {"<f8", "(4294967296, 4294967296)", "2^48"},
        {"<f8", "(1, 1, 1, 1, 1, 1, 1, 1, 1)", "8 dimensions"},
        {"<f8", "(1,), 'shape': (1,)", "repeated key"},
        {"<f8", "(1,)} x", "only spaces"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_npy(1, dict_of(cases[i][0], false, cases[i][1]).text, 0, "12345678", 8);
        assert_refused("a.npy", cases[i][2]);
    }
    write_npy(1, "{'descr': '<f8', 'shape': ()}", 0, "12345678", 8);
    assert_refused("a.npy", "lacks 'fortran_order'");
    write_npy(4, "{}", 0, "", 0);
    assert_refused("a.npy", "version 4.0");
}

static void test_every_truncation(void **state) {
    (void)state;
    write_npy(2, dict_of("<i4", false, "(2,)").text, 5, "12345678", 8);
    struct stat file;
    assert_int_equal(stat("a.npy", &file), 0);
    for (off_t size = file.st_size - 1; size >= 0; size--) {
        assert_int_equal(truncate("a.npy", size), 0);
        assert_refused("a.npy", size ? "truncated" : "empty");
    }
}

static void test_other_files(void **state) {
    (void)state;
    assert_refused("missing.npy", "No such file");
    assert_int_equal(mkdir("folder.npy", 0777), 0);
    assert_refused("folder.npy", "is a folder");
    assert_int_equal(mkfifo("pipe.npy", 0666), 0);
    assert_refused("pipe.npy", "is a pipe");
    scratch_write_text("text.npy", "1,2,3\n");
    assert_refused("text.npy", "not a .npy file");
    scratch_write_text("archive.npy", "PK\3\4");
    assert_refused("archive.npy", "ZIP directory");
    scratch_write_text("unknown.xyz", "\1\2\3");
    assert_refused("unknown.xyz", "give 'format'");
}

static void test_content_decides_and_changes_show(void **state) {
    (void)state;
    write_npy(1, dict_of("|u1", false, "(1,)").text, 0, "x", 1);
    assert_int_equal(rename("a.npy", "a.csv"), 0);
    struct source source = open_path("a.csv");
    struct error error = {0};
    assert_int_equal(source_check_unchanged(&source, &error), STATUS_OK);
    write_npy(1, dict_of("|u1", false, "(1,)").text, 0, "y", 1);
    assert_int_equal(rename("a.npy", "a.csv"), 0);
    assert_int_equal(source_check_unchanged(&source, &error), STATUS_FAILED);
    source_close(&source);
}

static struct label shared_file(const char *name) {
    return label_format("%s/npy/%s", shared_data, name);
}

static void test_public_files(void **state) {
    (void)state;
    if (!shared_data) {
        print_message("skipped: no public files; set GPUBATCH_SHARED_DATA to their folder\n");
        skip();
    }
    assert_refused(shared_file("py3-objarr.npy").text, "pickled");
    assert_refused(shared_file("stable-loc-scale-sample-data.npy").text, "structured");
    assert_refused(shared_file("carex_19_data.npz").text, "several arrays");
    // Each sum weighs element i by i + 1, so that it depends on the order.
    static const struct {
        const char *name, *shape;
        double sum;
    } cases[] = {
        {"example_bool_standard.npy", "(2, 3, 4)", 170.0},
        {"example_c64_big_endian_fortran.npy", "(2, 3, 4)", 4600.0},
        {"example_f64_big_endian_fortran.npy", "(2, 3, 4)", 4600.0},
        {"example_f64_little_endian_standard.npy", "(2, 3, 4)", 4600.0},
        {"rel_breitwigner_pdf_sample_data_ROOT.npy", "(1203, 4)", 155250972065.82858},
        {"win64python2.npy", "(2,)", 3.0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct label path = shared_file(cases[i].name);
        struct source source = open_path(path.text);
        assert_string_equal(shape_format(&source.shape).text, cases[i].shape);
        double sum = 0;
        for (int64_t flat = 0; flat < shape_elements(&source.shape); flat++) {
            union element element = {0};
            read_range(&source, flat, 1, &element);
            if (source.swapped)
                element.u64 = __builtin_bswap64(element.u64);
            sum += (double)(flat + 1) * (source.dtype == DTYPE_BOOL ? element.u8 : element.f64);
        }
        assert_true(sum == cases[i].sum);
        source_close(&source);
    }
}

int main(void) {
    const char *folder = getenv("GPUBATCH_SHARED_DATA");
    shared_data = realpath(folder ? folder : "../shared/data", NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_versions_and_long_headers),
        cmocka_unit_test(test_types_and_shapes),
        cmocka_unit_test(test_fortran_order_in_any_range),
        cmocka_unit_test(test_bad_headers),
        cmocka_unit_test(test_every_truncation),
        cmocka_unit_test(test_other_files),
        cmocka_unit_test(test_content_decides_and_changes_show),
        cmocka_unit_test(test_public_files),
    };
    int failures = cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
    free(shared_data);
    return failures;
}
