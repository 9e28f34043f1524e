// This file builds the Fourier loops on float32 parts.
#define FOURIER_WIDTH 32
#include "kernels/fourier/loops_template.h"
