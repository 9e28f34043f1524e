// Tests the hash table, on the heap and in an arena.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/hash_table.h"

#include <cmocka.h>

static void names_match_only_in_full(void **state) {
    (void)state;
    static const char *const names[] = {"", "a", "ab", "abc", "b"};
    struct arena arena = {0};
    struct hash_table table = {0};
    size_t number = 99;
    assert_false(hash_table_get(&table, "a", 1, &number));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_true(hash_table_put(&table, &arena, names[i], i));
    assert_false(hash_table_get(&table, "abcd", 4, &number));
    assert_int_equal(number, 99);
    for (size_t length = 0; length < 4; length++) {
        assert_true(hash_table_get(&table, "abcd", length, &number));
        assert_int_equal(number, length);
    }
    assert_true(hash_table_put(&table, &arena, "ab", 7));
    assert_true(hash_table_get(&table, "ab", 2, &number));
    assert_int_equal(number, 7);
    assert_int_equal(table.count, COUNT_OF(names));
    arena_free(&arena);
}

// Inserts and removes keys at random, and compares the table with a plain array after each step.
// The keys are integers, so they hold zero bytes.
static void compare_with_array(struct hash_table *table, struct arena *arena, size_t key_count) {
    uint32_t keys[300], random = 1;
    size_t numbers[300] = {0}, count = 0; // the number 0 stands for an absent key
    for (uint32_t i = 0; i < COUNT_OF(keys); i++)
        keys[i] = i << 8;
    for (size_t step = 1; step <= 3000; step++) {
        random = random * 1664525 + 1013904223;
        size_t chosen = (random >> 8) % key_count;
        count -= numbers[chosen] != 0;
        if (random >> 30 == 0) {
            hash_table_remove(table, &keys[chosen], sizeof *keys);
            numbers[chosen] = 0;
        } else {
            struct hash_entry *entry = hash_table_insert(table, arena, &keys[chosen], sizeof *keys);
            assert_non_null(entry);
            assert_int_equal(entry->number, numbers[chosen]);
            entry->number = numbers[chosen] = step;
            count++;
        }
        assert_int_equal(table->count, count);
        for (size_t i = 0; i < key_count; i++) {
            uint32_t copy = keys[i];
            const struct hash_entry *entry = hash_table_find(table, &copy, sizeof copy);
            assert_int_equal(entry != NULL, numbers[i] != 0);
            assert_int_equal(entry ? entry->number : 0, numbers[i]);
        }
    }
}

static void insertions_and_removals_agree_with_an_array(void **state) {
    (void)state;
    static const size_t key_counts[] = {3, 7, 15, 31, 300};
    for (size_t i = 0; i < COUNT_OF(key_counts); i++) {
        struct arena arena = {0};
        struct hash_table in_arena = {0}, on_heap = {0};
        compare_with_array(&in_arena, &arena, key_counts[i]);
        compare_with_array(&on_heap, NULL, key_counts[i]);
        arena_free(&arena);
        hash_table_free(&on_heap);
        assert_null(hash_table_find(&on_heap, "", 0));
    }
}

static void a_table_that_cannot_grow_says_so(void **state) {
    (void)state;
    // Twice this many entries have a size that overflows.
    struct hash_table full = {.count = SIZE_MAX / 8 + 1, .capacity = SIZE_MAX / 4 + 1};
    struct hash_table table = full;
    struct arena arena = {0};
    assert_false(hash_table_put(&table, &arena, "a", 1));
    assert_memory_equal(&table, &full, sizeof table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_match_only_in_full),
        cmocka_unit_test(insertions_and_removals_agree_with_an_array),
        cmocka_unit_test(a_table_that_cannot_grow_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
