// These tests show that an error's cause and errno survive being passed on.
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// This comes after the product's headers, since it defines a macro `fail`.
#include <cmocka.h>

static void a_new_message_keeps_the_cause_and_errno(void **state) {
    (void)state;
    struct error inner = {0}, outer = {0};
    errno = EMFILE;
    fail_system(&inner, STATUS_INVALID, "cannot open x");
    assert_int_equal(fail_after(&outer, &inner, "in a glob: %.13s", inner.message), STATUS_FAILED);
    assert_string_equal(outer.message, "in a glob: cannot open x");
    assert_int_equal(outer.cause, CAUSE_SYSTEM_CALL);
    assert_int_equal(outer.system_errno, EMFILE);
    assert_true(error_is_shortage(&outer));
}

static void the_first_failure_keeps_its_own_cause(void **state) {
    (void)state;
    struct error first = {0}, later = {0};
    fail_because(&first, CAUSE_GPU_FAULT, "first");
    fail_memory(&later);
    fail_like(&first, &later);
    fail_after(&first, &later, "later");
    assert_string_equal(first.message, "first");
    assert_int_equal(first.cause, CAUSE_GPU_FAULT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_message_keeps_the_cause_and_errno),
        cmocka_unit_test(the_first_failure_keeps_its_own_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
