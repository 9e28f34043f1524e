// CUDA's device language for the host compiler, read before every program. It includes no system
// header, since parsing one takes longer than compiling a kernel. __global__, __shared__ and
// __launch_bounds__ are missing on purpose: kernels.c looks for them after preprocessing.
#include "module_abi.h"

#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__ inline // so that an unused function is not compiled
#define __align__(bytes) __attribute__((aligned(bytes)))
#define SIM_EXPORT extern "C" __attribute__((visibility("default")))
#define SIM_INLINE static inline __attribute__((always_inline))
// As a default argument, this is the caller's place.
#define SIM_SITE sim_site site = {__builtin_FILE(), __builtin_LINE()}

typedef unsigned long size_t;
typedef long ptrdiff_t;

// The linker defines these if the program has shared memory.
extern "C" __attribute__((weak)) char __start_sim_shared[], __stop_sim_shared[];

SIM_EXPORT struct sim_module sim_module;
struct sim_module sim_module = {__CUDA_ARCH__ / 10, __start_sim_shared, __stop_sim_shared};

// Signatures

template <int... positions> struct sim_positions {};

template <class Signature, Signature *kernel> struct sim_entry;

template <class... Parameters, void (*kernel)(Parameters...)>
struct sim_entry<void(Parameters...), kernel> {
    template <int... positions> static void unpack(void **arguments, sim_positions<positions...>) {
        kernel(*(Parameters *)arguments[positions]...);
    }
    static void call(void **arguments) {
        unpack(arguments, sim_positions<__integer_pack((int)sizeof...(Parameters))...>());
    }
    static constexpr sim_kernel describe(int max_block_size = 1024, int = 0, int = 0) {
        return {call, max_block_size, sizeof...(Parameters), {sizeof(Parameters)...}};
    }
};

// Vectors

#define SIM_VECTORS(name, type)                                                                    \
    struct __align__(2 * sizeof(type)) name##2 {                                                   \
        type x, y;                                                                                 \
    };                                                                                             \
    struct __align__(sizeof(type) < 4 ? 4 * sizeof(type) : 16) name##4 {                           \
        type x, y, z, w;                                                                           \
    };                                                                                             \
    static inline name##2 make_##name##2(type x, type y) {                                         \
        return {x, y};                                                                             \
    }                                                                                              \
    static inline name##4 make_##name##4(type x, type y, type z, type w) {                         \
        return {x, y, z, w};                                                                       \
    }

SIM_VECTORS(uchar, unsigned char)
SIM_VECTORS(int, int)
SIM_VECTORS(uint, unsigned)
SIM_VECTORS(longlong, long long)
SIM_VECTORS(ulonglong, unsigned long long)
SIM_VECTORS(float, float)
SIM_VECTORS(double, double)

typedef sim_index uint3, dim3;

// Threads

#define threadIdx ((const uint3 &)sim_module.thread)
#define blockIdx ((const uint3 &)sim_module.block)
#define blockDim ((const dim3 &)sim_module.block_size)
#define gridDim ((const dim3 &)sim_module.grid_size)
static constexpr int warpSize = 32;

static inline int sim_lane() {
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
}

static inline void __trap() {
    sim_module.trap();
}

// Threads take turns and change only at barriers, so every write is already visible.
static inline void __threadfence() {
}
static inline void __threadfence_block() {
}

static inline void __syncthreads(SIM_SITE) {
    sim_module.barrier(0, site);
}
static inline int __syncthreads_count(int predicate, SIM_SITE) {
    return sim_module.barrier(predicate, site);
}
static inline int __syncthreads_or(int predicate, SIM_SITE) {
    return sim_module.barrier(predicate, site) != 0;
}
static inline int __syncthreads_and(int predicate, SIM_SITE) {
    return sim_module.barrier(!predicate, site) == 0;
}

static inline unsigned __ballot_sync(unsigned mask, int predicate, SIM_SITE) {
    return sim_module.exchange(mask, predicate != 0, SIM_BALLOT, site);
}
static inline void __syncwarp(unsigned mask = ~0u, SIM_SITE) {
    __ballot_sync(mask, 0, site);
}
static inline int __any_sync(unsigned mask, int predicate, SIM_SITE) {
    return __ballot_sync(mask, predicate, site) != 0;
}
static inline int __all_sync(unsigned mask, int predicate, SIM_SITE) {
    return __ballot_sync(mask, !predicate, site) == 0;
}

// Unary plus promotes narrow integers, as CUDA's overloads do.
template <class T> static auto sim_shuffle(unsigned mask, T value, int source, sim_site site) {
    auto promoted = +value;
    unsigned long word = 0;
    __builtin_memcpy(&word, &promoted, sizeof promoted);
    word = sim_module.exchange(mask, word, source, site);
    __builtin_memcpy(&promoted, &word, sizeof promoted);
    return promoted;
}
template <class T>
static auto __shfl_sync(unsigned mask, T value, int from, int width = 32, SIM_SITE) {
    return sim_shuffle(mask, value, (sim_lane() & -width) | (from & (width - 1)), site);
}
template <class T>
static auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32, SIM_SITE) {
    unsigned lane = sim_lane();
    return sim_shuffle(mask, value, lane % width + delta < width ? lane + delta : lane, site);
}
template <class T>
static auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32, SIM_SITE) {
    unsigned lane = sim_lane();
    return sim_shuffle(mask, value, lane % width >= delta ? lane - delta : lane, site);
}
template <class T>
static auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32, SIM_SITE) {
    int lane = sim_lane(), source = lane ^ (flip & 31);
    return sim_shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane, site);
}

// Integers

template <class A, class B> static inline auto min(A a, B b) {
    return b < a || a != a ? +b : +a;
}
template <class A, class B> static inline auto max(A a, B b) {
    return b > a || a != a ? +b : +a;
}

// Keeps an argument out of deduction, so that the pointer alone picks the type.
template <class T> struct sim_same { typedef T type; };
#define SIM_OPERAND typename sim_same<T>::type

template <class T> static inline T atomicExch(T *address, SIM_OPERAND value) {
    T old = *address;
    *address = value;
    return old;
}
template <class T> static inline T atomicAdd(T *address, SIM_OPERAND value) {
    return __sync_fetch_and_add(address, value); // wraps, also when signed
}
template <class T> static inline T atomicOr(T *address, SIM_OPERAND value) {
    return atomicExch(address, *address | value);
}
template <class T> static inline T atomicAnd(T *address, SIM_OPERAND value) {
    return atomicExch(address, *address & value);
}
template <class T> static inline T atomicXor(T *address, SIM_OPERAND value) {
    return atomicExch(address, *address ^ value);
}
template <class T> static inline T atomicMin(T *address, SIM_OPERAND value) {
    return atomicExch(address, min(*address, value));
}
template <class T> static inline T atomicMax(T *address, SIM_OPERAND value) {
    return atomicExch(address, max(*address, value));
}
template <class T> static inline T atomicCAS(T *address, SIM_OPERAND expected, SIM_OPERAND value) {
    return atomicExch(address, *address == expected ? value : *address);
}
template <class T> static inline T __ldg(const T *address) {
    return *address;
}

SIM_INLINE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}
SIM_INLINE unsigned __umulhi(unsigned a, unsigned b) {
    return (unsigned long)a * b >> 32;
}
static inline int __clz(int word) {
    return word ? __builtin_clz(word) : 32;
}
static inline int __clzll(long long word) {
    return word ? __builtin_clzll(word) : 64;
}
static inline unsigned __brev(unsigned word) {
    word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
    word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
    word = (word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f);
    return __builtin_bswap32(word);
}
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll

// The functions whose results IEEE-754 fixes. The others are left out: the host's would give other
// bits than a GPU's.

#define SIM_UNARY(name)                                                                            \
    extern "C" double name(double);                                                                \
    extern "C" float name##f(float);                                                               \
    static inline float name(float x) {                                                            \
        return name##f(x);                                                                         \
    }

SIM_UNARY(sqrt)
SIM_UNARY(fabs)
SIM_UNARY(floor)
SIM_UNARY(ceil)
SIM_UNARY(trunc)
SIM_UNARY(rint)

extern "C" {
double fma(double, double, double);
float fmaf(float, float, float);
double copysign(double, double);
float copysignf(float, float);
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
}

static inline float fma(float a, float b, float c) {
    return fmaf(a, b, c);
}
static inline float copysign(float magnitude, float sign) {
    return copysignf(magnitude, sign);
}
