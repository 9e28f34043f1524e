// Rate and time left, at set times.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "report/pace.h"

#include <cmocka.h>

static const struct job job = {.name = "night"};
static struct pass passes[] = {{.program.rows = 1000, .read_bytes = 1000 << 20},
                               {.program.rows = 8000000}};
static const struct plan plan = {.job = &job, .passes = passes, .pass_count = 2};

static void expect_line(struct pace *pace, struct progress progress, double now, const char *line) {
    struct text text = {0};
    pace_observe(pace, &progress, now);
    pace_write_line(pace, &text);
    assert_string_equal(text_string(&text), line);
    text_free(&text);
}

static void each_pass_has_its_own_rate(void **state) {
    (void)state;
    struct pace pace = {.plan = &plan, .first_time = 100};
    expect_line(&pace, (struct progress){0, 0, 0}, 101, "night: pass 1/2, 0%");
    expect_line(&pace, (struct progress){0, 250, 0}, 125,
                "night: pass 1/2, 25%, 10.0 MiB/s, 1:15 left in the pass");
    expect_line(&pace, (struct progress){1, 1000, 0}, 200, "night: pass 2/2, 0%");
    expect_line(&pace, (struct progress){1, 800000, 0}, 999,
                "night: pass 2/2, 10%, 1 k rows/s, 2:00:00 left");
}

static void resumed_rows_do_not_count_in_the_rate(void **state) {
    (void)state;
    struct pace pace = {.plan = &plan};
    // Seen between the run's two stores, in either order.
    const struct progress halfway[] = {{0, 900, 0}, {0, 0, 900}};
    for (size_t i = 0; i < COUNT_OF(halfway); i++) {
        pace = (struct pace){.plan = &plan};
        pace_observe(&pace, &halfway[i], 1);
        expect_line(&pace, (struct progress){0, 900, 900}, 1, "night: pass 1/2, 90%");
        expect_line(&pace, (struct progress){0, 910, 900}, 11,
                    "night: pass 1/2, 91%, 1.00 MiB/s, 1:30 left in the pass");
    }
}

static void the_bar_fits_any_width(void **state) {
    (void)state;
    struct pace pace = {.plan = &plan};
    pace_observe(&pace, &(struct progress){0, 500, 0}, 50);
    for (int columns = 1; columns <= 77; columns++) {
        struct text text = {0};
        pace_write_bar(&pace, columns, false, &text);
        assert_in_range(text.length, 1, (size_t)columns);
        if (columns == 77)
            assert_string_equal(text.data, "night [##########          ] pass 1/2, 50%, "
                                           "10.0 MiB/s, 0:50 left in the pass");
        text_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_pass_has_its_own_rate),
        cmocka_unit_test(resumed_rows_do_not_count_in_the_rate),
        cmocka_unit_test(the_bar_fits_any_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
