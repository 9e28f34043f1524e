// Subscripts, views and reductions: the elements that they pick and the nodes that they make.
#include "kernels/reduce/row_cells.h"
#include "tests/unit/expression_fixture.h"

static void views_pick_numpys_elements(void **state) {
    (void)state;
    expression_case cases[] = {
        {"arange(6)[1:-1:2]", "1 3"},
        {"arange(6)[::-2]", "5 3 1"},
        {"arange(6)[-100:100][4::-1][1:3]", "3 2"},
        {"arange(6)[::-2**63]", "5"},
        {"arange(6)[-1]", "5"},
        {"reshape(arange(6), (2, -1)).T", "0 3 1 4 2 5"},
        {"reshape(arange(6), (2, 3))[..., 1]", "1 4"},
        {"reshape(reshape(arange(6), (2, 3)).T, -1)[1:5]", "3 1 4 2"},
        {"transpose(reshape(arange(8), (2, 2, 2)), (1, -1, 0))", "0 4 1 5 2 6 3 7"},
        {"sliding_window_view(arange(6), 3)[::2]", "0 1 2 2 3 4"},
        {"arange(2)[:, None] * 10 + arange(3)", "0 1 2 10 11 12"},
    };
    assert_elements(cases, COUNT_OF(cases));
}

static void results_have_numpys_shapes(void **state) {
    (void)state;
    expression_case cases[] = {
        {"cube[None, ..., 0, None]", "int64 (1, 2, 3, 1)"},
        {"cube[5:]", "int64 (0, 3, 4)"},
        {"reshape(cube, cube.shape[:-1] + (2, 2))", "int64 (2, 3, 2, 2)"},
        {"sliding_window_view(cube, (2, 3), axis=(1, 2))", "int64 (2, 2, 2, 2, 3)"},
        {"sum(flags)", "int64 ()"},
        {"sum(u8)", "uint64 ()"},
        {"sum(f32, dtype=float64)", "float64 ()"},
        {"sum(empty, axis=0)", "float32 (3,)"},
        {"max(empty, axis=1)", "float32 (0,)"},
        {"mean(cube, axis=(0, -1), keepdims=True)", "float64 (1, 3, 1)"},
        {"mean(c64)", "complex64 ()"},
        {"nanstd(c64, ddof=1)", "float32 ()"},
        {"argmax(cube, 1)", "int64 (2, 4)"},
        {"all(cube, axis=())", "bool (2, 3, 4)"},
    };
    assert_results(cases, COUNT_OF(cases));
}

static void needless_nodes_are_not_made(void **state) {
    (void)state;
    expression_case equal[] = {
        {"cube[:, ...]", "cube"},
        {"cube.T.T", "cube"},
        {"cube[::-1][::-1]", "cube"},
        {"int64(cube)", "cube"},
        {"reshape(reshape(cube, -1), cube.shape)", "cube"},
        {"cube[None][0]", "cube"},
        {"cube[:, None]", "reshape(cube, (2, 1, 3, 4))"},
        {"cube[1:][:, ::2].T[1]", "cube[1:, ::2, 1].T"},
        {"float32(int8(2))[None]", "reshape(float32(2), 1)"},
    };
    for (size_t i = 0; i < COUNT_OF(equal); i++)
        assert_ptr_equal(fixture_node(equal[i][0]), fixture_node(equal[i][1]));
    assert_int_equal(fixture_node("cube + 1")->inputs[1]->kind, NODE_CONSTANT);
    assert_int_equal(fixture_node("cube[1:]")->view.strides[0], 0);
    const struct node *broadcast = fixture_node("cube + i8[:, None]")->inputs[1];
    assert_int_equal(broadcast->kind, NODE_VIEW);
    assert_int_equal(broadcast->inputs[0]->kind, NODE_CAST);
}

static void reduced_axes_are_made_adjacent(void **state) {
    (void)state;
    const struct {
        const char *text, *input;
        int64_t outer, reduced, inner;
    } cases[] = {
        {"sum(cube)", "cube", 1, 24, 1},
        {"sum(cube, 0)", "cube", 1, 2, 12},
        {"sum(cube, 1)", "cube", 2, 3, 4},
        {"sum(cube, (2, 1))", "cube", 2, 12, 1},
        {"sum(cube, (0, 2))", "transpose(cube, (0, 2, 1))", 1, 8, 3},
        {"sum(reshape(cube, (2, 3, 2, 2)), (1, 3))",
         "transpose(reshape(cube, (2, 3, 2, 2)), (0, 2, 1, 3))", 4, 6, 1},
        {"any(cube, -1)", "bool(cube)", 6, 4, 1},
        {"nansum(f32)", "where(isnan(f32), 0, f32)", 1, 3, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct node *node = fixture_node(cases[i].text);
        node = node->kind == NODE_GUARD ? node->inputs[0] : node; // against overflow
        assert_ptr_equal(node->inputs[0], fixture_node(cases[i].input));
        bool by_rows = cases[i].outer > 1;
        assert_int_equal(node->kind, by_rows ? NODE_ROUTINE : NODE_REDUCTION);
        assert_int_equal(by_rows ? node->routine->rows : node->reduction.outer, cases[i].outer);
        assert_int_equal(by_rows ? node->routine->sizes[ROW_REDUCED] : node->reduction.reduced,
                         cases[i].reduced);
        assert_int_equal(by_rows ? node->routine->row_elements : node->reduction.inner,
                         cases[i].inner);
    }
}

static void other_reductions_are_built_from_the_plain_ones(void **state) {
    (void)state;
    assert_ptr_equal(fixture_node("nanmean(f32)")->inputs[1], fixture_node("~isnan(f32)"));
    assert_int_equal(fixture_node("nanstd(f32, ddof=1)")->reduction.ddof, 1);
    assert_ptr_equal(fixture_node("nanmax(i8)"), fixture_node("max(i8)"));
    assert_ptr_equal(fixture_node("var(c64)"), fixture_node("var(c64.real) + var(c64.imag)"));
    assert_ptr_equal(fixture_node("std(c64)"), fixture_node("hypot(std(c64.real), std(c64.imag))"));
    assert_ptr_equal(graph_all(fixture_builder(), fixture_node("cube")), fixture_node("all(cube)"));
}

static void shape_errors_name_the_shape(void **state) {
    (void)state;
    expression_case cases[] = {
        {"cube[0, 3]", "index 3 is out of range for axis 1 of the shape (2, 3, 4)"},
        {"f32[0, 0]", "too many indices for the shape (3,)"},
        {"cube[..., 0, ...]", "only one '...'"},
        {"f32[::0]", "step must not be zero"},
        {"cube[flags]", "a bool array of shape (3,) cannot mask"},
        {"cube[[0.5]]", "indices must be integers"},
        {"cube.shape[3]", "out of range for a list of length 3"},
        {"cut[0]", "cannot index the number 2.5"},
        {"cube[None, None, None, None, None, None]", "limit of 8 dimensions"},
        {"reshape(cube, (5, -1))", "cannot reshape (2, 3, 4) into (5, -1)"},
        {"reshape(cube, (-1, -1))", "one -1"},
        {"reshape(cube, (2**40, 2**40))", "2^48"},
        {"transpose(cube, (0, 1))", "each axis"},
        {"sliding_window_view(f32, 4)", "a window of 4 does not fit"},
        {"sliding_window_view(cube, 2)", "axis=-1"},
        {"len(sum(f32))", "has no length"},
        {"sum(cube, axis=3)", "1:11: sum: axis 3 is out of range for the shape (2, 3, 4)"},
        {"sum(cube, axis=(2, -1))", "axis 2 is given twice"},
        {"argmax(cube, axis=(0, 1))", "axis must be an integer"},
        {"min(empty)", "min of nothing"},
        {"argmax(empty, axis=0)", "argmax of nothing"},
        {"max(c64)", "complex numbers have no order"},
        {"max(f32, f64)", "write maximum(a, b)"},
    };
    assert_errors(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(views_pick_numpys_elements, fixture_reset),
        cmocka_unit_test_teardown(results_have_numpys_shapes, fixture_reset),
        cmocka_unit_test_teardown(needless_nodes_are_not_made, fixture_reset),
        cmocka_unit_test_teardown(reduced_axes_are_made_adjacent, fixture_reset),
        cmocka_unit_test_teardown(other_reductions_are_built_from_the_plain_ones, fixture_reset),
        cmocka_unit_test_teardown(shape_errors_name_the_shape, fixture_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
