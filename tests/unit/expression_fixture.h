// Evaluates expressions for tests, in a scope that has:
//   one array of shape (3,) for each type, named by its suffix (i8, u64, f32, c128), and `flags`
//   cube: int64 of shape (2, 3, 4); empty: float32 of shape (0, 3); var: the same as f32
//   cut: the param 2.5; n: the param 4; mode: the param 'same'
#ifndef GPUBATCH_TESTS_EXPRESSION_FIXTURE_H
#define GPUBATCH_TESTS_EXPRESSION_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// Before cmocka, whose macro fail() would rewrite the declaration in base/error.h.
#include "job/language/expression.h"

#include <cmocka.h>

// Holds every node made since the last fixture_reset, which is also the tests' teardown.
struct builder *fixture_builder(void);
int fixture_reset(void **state);

// These place the text at job.yaml:1:1. Only the first may fail without failing the test.
struct value fixture_try(const char *text);
struct value fixture_value(const char *text);
const struct node *fixture_node(const char *text);

// Rows of an expression and what is expected of it.
typedef const char *const expression_case[2];

// Expects "weak 2.5" of a weak scalar and "float32 (3,)" of an array.
void assert_results(expression_case cases[], size_t count);
// Expects the elements in C order, as "0 1 2". For arrays made of constants and `arange`.
void assert_elements(expression_case cases[], size_t count);
// Expects an error whose message contains the text.
void assert_errors(expression_case cases[], size_t count);

#endif
