// This header defines the scalar functions on float32 and float64, apart from those of
// kernels/elementary.h.
#ifndef GPUBATCH_KERNELS_SCALAR_FLOAT_H
#define GPUBATCH_KERNELS_SCALAR_FLOAT_H

#include "kernels/portable.h"
#include "kernels/scalar/bytes.h"

#define WIDTH 32
#include "kernels/scalar/float_template.h"
#define WIDTH 64
#include "kernels/scalar/float_template.h"

#endif
