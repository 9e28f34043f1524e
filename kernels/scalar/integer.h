// This header defines the scalar functions on the eight integer types.
#ifndef GPUBATCH_KERNELS_SCALAR_INTEGER_H
#define GPUBATCH_KERNELS_SCALAR_INTEGER_H

#include "kernels/portable.h"
#include "kernels/scalar/bytes.h"

#define IS_SIGNED 1
#define WIDTH 8
#include "kernels/scalar/integer_template.h"
#define WIDTH 16
#include "kernels/scalar/integer_template.h"
#define WIDTH 32
#include "kernels/scalar/integer_template.h"
#define WIDTH 64
#include "kernels/scalar/integer_template.h"
#undef IS_SIGNED

#define IS_SIGNED 0
#define WIDTH 8
#include "kernels/scalar/integer_template.h"
#define WIDTH 16
#include "kernels/scalar/integer_template.h"
#define WIDTH 32
#include "kernels/scalar/integer_template.h"
#define WIDTH 64
#include "kernels/scalar/integer_template.h"
#undef IS_SIGNED

#endif
