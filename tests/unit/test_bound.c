// The bounding stage of a GPU's pipeline, which is played through with set times for each stage.
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "report/bound.h"

#include <cmocka.h>

enum {
    THREADS = 15,
    CHUNKS = 400,
    MOST_STREAMS = 6,
};

static const struct gpu gpu;
static const struct job job;

// A run on one GPU. It points into itself.
struct run {
    struct machine machine;
    struct pass pass;
    struct plan plan;
    struct outcome outcome;
    struct report report;
};

// A chunk passes through the readers, which all share it, and then through the three engines.
// `seconds` is what each of these needs for one chunk. A stream's time includes its wait.
static void play(struct run *run, int streams, const double seconds[STAGE_COUNT]) {
    *run = (struct run){
        .machine = {.entries = {{&gpu, 1}}, .entry_count = 1, .pool_threads = THREADS},
        .pass = {.layout.chunks = CHUNKS,
                 .program.launch_count = 1,
                 .concurrency = {1, streams, 0, 1, THREADS}},
        .plan = {.job = &job, .passes = &run->pass, .pass_count = 1},
        .report = {.machine = &run->machine, .plan = &run->plan, .outcome = &run->outcome}};
    double free_at[STAGE_COUNT] = {0}, slot_free_at[MOST_STREAMS] = {0};
    double *sums = run->outcome.statistics.stage_seconds;
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        double now = slot_free_at[chunk % streams];
        for (enum stage stage = STAGE_READ; stage <= STAGE_DOWNLOAD; stage++) {
            free_at[stage] = fmax(free_at[stage], now) + seconds[stage];
            sums[stage] += stage == STAGE_READ ? THREADS * seconds[stage] : free_at[stage] - now;
            now = free_at[stage];
        }
        run->report.seconds = slot_free_at[chunk % streams] = now;
    }
    run->outcome.statistics.entries[0] =
        (struct entry_statistics){.started = true, CHUNKS, .compute_seconds = sums[STAGE_COMPUTE]};
}

static void the_slowest_stage_of_a_pipeline_bounds_it(void **state) {
    (void)state;
    static struct run run;
    const double others[] = {0.01, 0.3, 0.6, 0.9};
    for (int streams = 1; streams <= MOST_STREAMS; streams++) {
        for (enum stage slowest = STAGE_READ; slowest <= STAGE_DOWNLOAD; slowest++) {
            for (size_t i = 0; i < COUNT_OF(others); i++) {
                double seconds[STAGE_COUNT] = {0};
                for (enum stage stage = STAGE_READ; stage <= STAGE_DOWNLOAD; stage++)
                    seconds[stage] = stage == slowest ? 1 : others[i];
                play(&run, streams, seconds);
                // Near a tie between the host and an engine, either may be named.
                bool may_tie = others[i] > 0.6 && slowest != STAGE_READ;
                if (!may_tie || bound_estimate_stage(&run.report) != STAGE_READ)
                    assert_string_equal(statistics_stage_name(bound_estimate_stage(&run.report)),
                                        statistics_stage_name(slowest));
            }
        }
    }
}

static void starting_bounds_a_short_run(void **state) {
    (void)state;
    static struct run run;
    // 0.2 s of computing, which the six streams count as 1.2 s.
    play(&run, MOST_STREAMS, (double[STAGE_COUNT]){[STAGE_COMPUTE] = 0.2 / CHUNKS});
    run.report.seconds += run.outcome.statistics.stage_seconds[STAGE_START] = 0.3;
    assert_int_equal(bound_estimate_stage(&run.report), STAGE_START);
}

static void only_awaited_checks_bound_a_run(void **state) {
    (void)state;
    static struct run run;
    play(&run, MOST_STREAMS, (double[STAGE_COUNT]){[STAGE_COMPUTE] = 1});
    run.outcome.statistics.entries[0].checked = 40;
    run.outcome.statistics.entries[0].check_seconds = THREADS * run.report.seconds;
    run.outcome.statistics.stage_seconds[STAGE_VALIDATE] = THREADS * run.report.seconds;
    assert_int_equal(bound_estimate_stage(&run.report), STAGE_COMPUTE);
    run.report.validation = (struct validation){VALIDATE_SHARE, 0.1};
    run.outcome.statistics.entries[0].compute_seconds /= 20;
    assert_int_equal(bound_estimate_stage(&run.report), STAGE_VALIDATE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_slowest_stage_of_a_pipeline_bounds_it),
        cmocka_unit_test(starting_bounds_a_short_run),
        cmocka_unit_test(only_awaited_checks_bound_a_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
