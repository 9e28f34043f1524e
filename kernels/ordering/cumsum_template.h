// These are the CPU's loops for running sums of one type. kernels/ordering/cumsum.c includes this
// once for each NUMBER, with its SUFFIX, and with SETTLE, which makes a NaN canonical.
//
// A sum starts at -0.0, since adding to that changes nothing, not even a zero's sign.

// Walks one column of a run, with its sum in a register.
PORTABLE void JOIN(walk_column_, SUFFIX)(const struct routine_call *call, struct cumsum_run run,
                                         int64_t carry, int64_t column) {
    int64_t width = call->sizes[CUMSUM_WIDTH], every = call->sizes[CUMSUM_EVERY];
    const NUMBER *input = call->inputs[0];
    NUMBER *output = call->output;
    NUMBER sum = carry < 0 ? -(NUMBER)0 : ((const NUMBER *)call->inputs[1])[carry + column];
    int64_t from = run.input + column, to = run.output * width + column;
    int64_t end = to + run.kept * width;
    for (; to < 0; to += width, from += width)
        sum += input[from];
    for (; every == 1 && to < end; to += width, from += width)
        output[to] = SETTLE(sum += input[from]);
    for (; to < end; to += width) {
        for (int64_t step = 0; step < every; step++, from += width)
            sum += input[from];
        output[to] = SETTLE(sum);
    }
}

// Walks TOGETHER whole runs of single numbers, from run `index` on, and keeps all their sums. One
// run alone would wait for each addition.
PORTABLE void JOIN(walk_together_, SUFFIX)(const struct routine_call *call,
                                           const struct cumsum_runs *runs, int64_t index) {
    struct cumsum_run run = cumsum_run_at(call, runs, index);
    const NUMBER *input = (const NUMBER *)call->inputs[0] + run.input;
    NUMBER *output = (NUMBER *)call->output + run.output;
    NUMBER sums[TOGETHER];
    UNROLL
    for (int i = 0; i < TOGETHER; i++) {
        int64_t carry = cumsum_carry_at(call, runs, index + i);
        sums[i] = carry < 0 ? -(NUMBER)0 : ((const NUMBER *)call->inputs[1])[carry];
    }
    for (int64_t step = 0; step < run.kept; step++) {
        UNROLL
        for (int i = 0; i < TOGETHER; i++)
            output[i * run.kept + step] =
                SETTLE(sums[i] += input[i * call->sizes[CUMSUM_STRIDE] + step]);
    }
}

// Walks up to STRIP neighbouring columns of a run, one in each SIMD lane.
static void JOIN(walk_strip_, SUFFIX)(const struct routine_call *call, struct cumsum_run run,
                                      int64_t carry, int64_t column) {
    int64_t width = call->sizes[CUMSUM_WIDTH], count = min_int64(width - column, STRIP);
    int64_t from = run.input + column;
    NUMBER sums[STRIP];
    for (int64_t i = 0; i < count; i++)
        sums[i] = carry < 0 ? -(NUMBER)0 : ((const NUMBER *)call->inputs[1])[carry + column + i];
    for (int64_t to = run.output; to < run.output + run.kept; to++) {
        for (int64_t step = 0; step < call->sizes[CUMSUM_EVERY]; step++, from += width) {
            const NUMBER *input = (const NUMBER *)call->inputs[0] + from;
#pragma omp simd
            for (int64_t i = 0; i < count; i++)
                sums[i] += input[i];
        }
        if (to < 0)
            continue;
        NUMBER *output = (NUMBER *)call->output + to * width + column;
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            output[i] = SETTLE(sums[i]);
    }
}

// The call is a copy, so that the compiler knows that writing the output leaves its sizes alone.
static void JOIN(walk_runs_, SUFFIX)(const struct routine_call *given, int parts) {
    const struct routine_call call = *given;
    struct cumsum_runs runs = cumsum_runs_of(&call, parts);
    int64_t width = call.sizes[CUMSUM_WIDTH];
    for (int64_t index = 0; index < runs.count; index++) {
        struct cumsum_run run = cumsum_run_at(&call, &runs, index);
        if (width == 1 && call.sizes[CUMSUM_EVERY] == 1 && run.output >= 0 &&
            index + TOGETHER < runs.count) {
            JOIN(walk_together_, SUFFIX)(&call, &runs, index);
            index += TOGETHER - 1;
            continue;
        }
        int64_t carry = cumsum_carry_at(&call, &runs, index);
        if (width == 1)
            JOIN(walk_column_, SUFFIX)(&call, run, carry, 0);
        else if (width < LEAST_STRIP)
            for (int64_t column = 0; column < width; column++)
                JOIN(walk_column_, SUFFIX)(&call, run, carry, column);
        else
            for (int64_t column = 0; column < width; column += STRIP)
                JOIN(walk_strip_, SUFFIX)(given, run, carry, column);
    }
}

#undef NUMBER
#undef SUFFIX
#undef SETTLE
