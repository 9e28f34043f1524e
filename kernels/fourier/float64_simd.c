// This file builds the Fourier loops on float64 parts.
#define FOURIER_WIDTH 64
#include "kernels/fourier/loops_template.h"
