// This header defines the functions of kernels/scalar_ops.def that take or give a complex number,
// and the casts from and to complex types. They stand apart from kernels/scalar.h so that NVRTC
// parses them only for jobs that need them. docs/complex.md gives the formulas.
#ifndef GPUBATCH_KERNELS_SCALAR_COMPLEX_H
#define GPUBATCH_KERNELS_SCALAR_COMPLEX_H

#include "kernels/scalar.h"

#define WIDTH 64
#include "kernels/scalar/complex_template.h"
#define WIDTH 128
#include "kernels/scalar/complex_template.h"

#include "kernels/scalar/complex_cast.h"
#include "kernels/scalar/complex_elementary.h"

#endif
