// This file is put before a user's CUDA source. It includes nothing, and every name has a prefix,
// so that it cannot clash with the user's own types and macros.
#ifndef GPUBATCH_KERNELS_USER_PRELUDE_CUH
#define GPUBATCH_KERNELS_USER_PRELUDE_CUH

// Gives every NaN the same bits and makes every true bool 1, as `settle` in user.c does on the CPU.
extern "C" __global__ void gpubatch_settle(void *output, long long count, long long size) {
    unsigned char *bools = (unsigned char *)output;
    unsigned *floats = (unsigned *)output;
    unsigned long long *doubles = (unsigned long long *)output;
    long long stride = (long long)gridDim.x * blockDim.x;
    for (long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
        if (size == 1 && bools[i] > 1)
            bools[i] = 1;
        if (size == 4 && (floats[i] & 0x7fffffff) > 0x7f800000)
            floats[i] = 0x7fc00000;
        if (size == 8 && (doubles[i] & 0x7fffffffffffffff) > 0x7ff0000000000000)
            doubles[i] = 0x7ff8000000000000;
    }
}

template <class A, class B> constexpr bool gpubatch_same = false;
template <class A> constexpr bool gpubatch_same<A, A> = true;
template <class A> constexpr bool gpubatch_same<A *__restrict__, A *> = true;

template <class... Types> struct gpubatch_any_of {
    template <class Type> static constexpr bool has = (gpubatch_same<Type, Types> || ...);
};

// Says whether each parameter of a function is among its gpubatch_any_of. A wrong number of
// parameters does not compile, which serves as well as false.
template <class Function, class... Choices> constexpr bool gpubatch_takes = false;
template <class... Parameters, class... Choices>
constexpr bool
    gpubatch_takes<void(Parameters...), Choices...> = (Choices::template has<Parameters> && ...);

#endif
