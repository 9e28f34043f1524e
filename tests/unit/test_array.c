// Tests the growing array, on the heap and in an arena.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/array.h"

#include <cmocka.h>

struct pair {
    int first, second;
};

static struct pair *append_many(struct arena *arena) {
    struct pair *pairs = NULL;
    int count = 0, moves = 0;
    for (int i = 0; i < 1000; i++) {
        uintptr_t before = (uintptr_t)pairs;
        assert_true(ARRAY_APPEND(arena, pairs, count, (struct pair){i, -i}));
        moves += (uintptr_t)pairs != before;
    }
    assert_int_equal(count, 1000);
    assert_in_range(moves, 1, 11); // the capacities 1, 2, 4, ..., 1024
    for (int i = 0; i < count; i++)
        assert_true(pairs[i].first == i && pairs[i].second == -i);
    return pairs;
}

static void appended_items_stay_in_order(void **state) {
    (void)state;
    struct arena arena = {0};
    append_many(&arena);
    arena_free(&arena);
    free(append_many(NULL));
}

static void new_items_of_an_arena_are_zero(void **state) {
    (void)state;
    struct arena arena = {0};
    int *numbers = NULL;
    for (size_t count = 0; count < 100; count++) {
        assert_true(ARRAY_GROW(&arena, numbers, count));
        assert_int_equal(numbers[count], 0);
        numbers[count] = -1;
    }
    arena_free(&arena);
}

static void the_capacity_at_least_doubles(void **state) {
    (void)state;
    static const struct {
        size_t needed, capacity;
    } steps[] = {{5, 5}, {3, 5}, {5, 5}, {6, 10}, {100, 100}, {101, 200}};
    char *bytes = NULL;
    size_t capacity = 0;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        assert_true(ARRAY_RESERVE(NULL, bytes, capacity, steps[i].needed));
        assert_int_equal(capacity, steps[i].capacity);
    }
    free(bytes);
}

static void a_size_that_overflows_leaves_the_array_as_it_was(void **state) {
    (void)state;
    struct arena arena = {0};
    struct pair *pairs = NULL;
    size_t capacity = 0, count = SIZE_MAX / 4 + 1;
    assert_true(ARRAY_RESERVE(&arena, pairs, capacity, 2));
    const struct pair *before = pairs;
    assert_false(ARRAY_RESERVE(&arena, pairs, capacity, count));
    assert_false(ARRAY_APPEND(&arena, pairs, count, (struct pair){1, 2}));
    assert_ptr_equal(pairs, before);
    assert_int_equal(capacity, 2);
    assert_int_equal(count, SIZE_MAX / 4 + 1);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(appended_items_stay_in_order),
        cmocka_unit_test(new_items_of_an_arena_are_zero),
        cmocka_unit_test(the_capacity_at_least_doubles),
        cmocka_unit_test(a_size_that_overflows_leaves_the_array_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
