// This header tells the host the names and types of the scalar functions (kernels/scalar_ops.def),
// the casts and the generators.
#ifndef GPUBATCH_KERNELS_SCALAR_OPS_H
#define GPUBATCH_KERNELS_SCALAR_OPS_H

#include <stdbool.h>

#include "base/dtype.h"

enum scalar_op {
#define SCALAR_OP(id, ...) SCALAR_##id,
#include "kernels/scalar_ops.def"
#undef SCALAR_OP
    SCALAR_OP_COUNT
};

const char *scalar_op_name(enum scalar_op op); // the name lacks the type's suffix
int scalar_op_arity(enum scalar_op op);
// `operand` is the type of the last operand, which all share but WHERE's condition.
bool scalar_op_accepts(enum scalar_op op, enum dtype operand);
enum dtype scalar_op_result(enum scalar_op op, enum dtype operand);

// Returns whether there is a cast. Every pair of computing types has one, and so has each storage
// type with float32, float64 and itself.
bool scalar_cast_exists(enum dtype from, enum dtype to);
// Returns the C expression that casts `operand`, a short expression that it evaluates once. The
// result needs kernels/scalar.h, or kernels/scalar_complex.h if either type is complex.
struct label scalar_cast_call(enum dtype from, enum dtype to, const char *operand);

// A generator makes an array whose element i is a function of i. Users' generators are these,
// scaled and cast.
enum generator_kind {
    GENERATOR_INDEX,    // int64: i
    GENERATOR_BITS,     // uint32
    GENERATOR_INTEGERS, // uint64, from 0 to `largest`, both included
    GENERATOR_UNIFORM,  // float32 or float64 in [0, 1)
    GENERATOR_NORMAL,   // float32 or float64, mean 0, deviation 1
};

struct generator {
    enum generator_kind kind;
    uint64_t seed, largest;
};

// Returns "index", "bits" and so on, for which kernels/random.h defines generate_<name>_<suffix>.
const char *generator_name(enum generator_kind kind);

#endif
