// This header includes the file that TEMPLATE names once for each integer type, with its T and
// SUFFIX. That file undefines the two, and this one TEMPLATE.

#define T int8_t
#define SUFFIX _i8
#include TEMPLATE

#define T int16_t
#define SUFFIX _i16
#include TEMPLATE

#define T int32_t
#define SUFFIX _i32
#include TEMPLATE

#define T int64_t
#define SUFFIX _i64
#include TEMPLATE

#define T uint8_t
#define SUFFIX _u8
#include TEMPLATE

#define T uint16_t
#define SUFFIX _u16
#include TEMPLATE

#define T uint32_t
#define SUFFIX _u32
#include TEMPLATE

#define T uint64_t
#define SUFFIX _u64
#include TEMPLATE

#undef TEMPLATE
