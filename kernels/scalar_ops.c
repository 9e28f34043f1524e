#include "kernels/scalar_ops.h"

enum result_rule {
    RESULT_SAME,
    RESULT_BOOL,
    RESULT_PART,
    RESULT_COMPLEX,
};

// These give the arity and the result rule of each form in kernels/scalar_ops.def.
#define FORM_unary 1, RESULT_SAME
#define FORM_split 1, RESULT_SAME
#define FORM_binary 2, RESULT_SAME
#define FORM_split2 2, RESULT_SAME
#define FORM_test 1, RESULT_BOOL
#define FORM_compare 2, RESULT_BOOL
#define FORM_select 3, RESULT_SAME
#define FORM_part 1, RESULT_PART
#define FORM_compose 2, RESULT_COMPLEX

static const struct {
    const char *name;
    int arity;
    enum result_rule result;
    bool accepts[KIND_COMPLEX + 1]; // indexed by enum dtype_kind
} ops[SCALAR_OP_COUNT] = {
#define SCALAR_OP(id, name, form, boolean, integer, real, complex)                                 \
    {#name, FORM_##form, {boolean, integer, integer, real, complex}},
#include "kernels/scalar_ops.def"
#undef SCALAR_OP
};

static bool is_storage(enum dtype dtype) {
    return dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16;
}

const char *scalar_op_name(enum scalar_op op) {
    return ops[op].name;
}

int scalar_op_arity(enum scalar_op op) {
    return ops[op].arity;
}

bool scalar_op_accepts(enum scalar_op op, enum dtype operand) {
    if (is_storage(operand))
        return op == SCALAR_BYTESWAP && operand == DTYPE_FLOAT16;
    return ops[op].accepts[dtypes[operand].kind];
}

enum dtype scalar_op_result(enum scalar_op op, enum dtype operand) {
    switch (ops[op].result) {
    case RESULT_BOOL:
        return DTYPE_BOOL;
    case RESULT_PART:
        return dtype_real_part(operand);
    case RESULT_COMPLEX:
        return operand == DTYPE_FLOAT32 ? DTYPE_COMPLEX64 : DTYPE_COMPLEX128;
    default:
        return operand;
    }
}

bool scalar_cast_exists(enum dtype from, enum dtype to) {
    if (is_storage(from) == is_storage(to))
        return from == to || !is_storage(from);
    return dtypes[from].kind == KIND_FLOAT && dtypes[to].kind == KIND_FLOAT;
}

static struct label direct_cast_call(enum dtype from, enum dtype to, const char *operand) {
    if (from == to)
        return label_format("(%s)", operand);
    return label_format("cast_%s_%s(%s)", dtypes[from].suffix, dtypes[to].suffix, operand);
}

struct label scalar_cast_call(enum dtype from, enum dtype to, const char *operand) {
    bool from_complex = dtypes[from].kind == KIND_COMPLEX,
         to_complex = dtypes[to].kind == KIND_COMPLEX;
    if (from_complex == to_complex || to == DTYPE_BOOL)
        return direct_cast_call(from, to, operand);
    if (from_complex)
        return direct_cast_call(dtype_real_part(from), to,
                                label_format("real_%s(%s)", dtypes[from].suffix, operand).text);
    enum dtype part = dtype_real_part(to);
    return label_format("make_complex_%s(%s, 0)", dtypes[part].suffix,
                        direct_cast_call(from, part, operand).text);
}

const char *generator_name(enum generator_kind kind) {
    static const char *const names[] = {
        [GENERATOR_INDEX] = "index",       [GENERATOR_BITS] = "bits",
        [GENERATOR_INTEGERS] = "integers", [GENERATOR_UNIFORM] = "uniform",
        [GENERATOR_NORMAL] = "normal",
    };
    return names[kind];
}
