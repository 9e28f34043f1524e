// This header defines the generators, for host and device. generate_<name>_<suffix>(seed, largest,
// group, out) gives elements 4 * group to 4 * group + 3, which depend on nothing else; only
// `integers` reads `largest`.
//
// Users' results rest on these formulas (docs/random.md), so they never change. That includes the
// bits of log_positive and sincos_turns.
#ifndef GPUBATCH_KERNELS_RANDOM_H
#define GPUBATCH_KERNELS_RANDOM_H

#include "kernels/elementary.h"
#include "kernels/portable.h"

// The random words come from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
#define PHILOX_ROUNDS 10
#define PHILOX_MULTIPLIER_0 0xd2511f53U
#define PHILOX_MULTIPLIER_2 0xcd9e8d57U
#define PHILOX_STEP_LOW 0x9e3779b9U
#define PHILOX_STEP_HIGH 0xbb67ae85U

// Returns the upper half of the product. From a 64-bit product, NVRTC 13.0 would make an addition
// of zero after every multiplication.
PORTABLE uint32_t philox_high(uint32_t word, uint32_t multiplier) {
#ifdef __CUDACC_RTC__
    return __umulhi(word, multiplier);
#else
    return (uint32_t)((uint64_t)word * multiplier >> 32);
#endif
}

// Replaces a counter by its random words.
PORTABLE void philox(uint32_t words[4], uint32_t key_low, uint32_t key_high) {
    UNROLL
    for (int step = 0; step < PHILOX_ROUNDS; step++) {
        uint32_t first = words[0], second = words[2];
        words[0] = philox_high(second, PHILOX_MULTIPLIER_2) ^ words[1] ^ key_low;
        words[1] = second * PHILOX_MULTIPLIER_2;
        words[2] = philox_high(first, PHILOX_MULTIPLIER_0) ^ words[3] ^ key_high;
        words[3] = first * PHILOX_MULTIPLIER_0;
        key_low += PHILOX_STEP_LOW;
        key_high += PHILOX_STEP_HIGH;
    }
}

// Writes words 4 * block to 4 * block + 3 of a seed's stream.
PORTABLE void random_words(uint64_t seed, int64_t block, uint32_t words[4]) {
    words[0] = (uint32_t)block;
    words[1] = (uint32_t)((uint64_t)block >> 32);
    words[2] = words[3] = 0;
    philox(words, (uint32_t)seed, (uint32_t)(seed >> 32));
}

// Writes the words of random_words as two 64-bit numbers, low word first.
PORTABLE void random_pairs(uint64_t seed, int64_t block, uint64_t pairs[2]) {
    uint32_t words[4];
    random_words(seed, block, words);
    pairs[0] = (uint64_t)words[1] << 32 | words[0];
    pairs[1] = (uint64_t)words[3] << 32 | words[2];
}

// Returns the top 24 bits, over 2^24.
PORTABLE float random_fraction_f32(uint32_t word) {
    return (float)(int32_t)(word >> 8) * 0x1p-24F;
}

// Returns the top 53 bits, over 2^53: 1 + 52 of them, less 1 or the double below 1. AVX2 cannot
// convert 64-bit integers, and a GPU converts them at a quarter of the rate at which it subtracts.
PORTABLE double random_fraction_f64(uint64_t pair) {
    const uint64_t one = 0x3ff0000000000000U;
    return from_bits_f64(one | pair >> 12) - from_bits_f64(one - (pair >> 11 & 1));
}

// Returns whether an integer up to `largest` takes four words, not two. No draw is rejected: with
// 32 bits or more to spare, no value's probability is off by more than one part in 2^32.
PORTABLE bool random_integer_is_wide(uint64_t largest) {
    return largest >> 32 != 0;
}

// Returns floor(pair * (largest + 1) / 2^64), from 32-bit products, which vectorise.
PORTABLE uint64_t random_narrow_integer(uint64_t pair, uint32_t largest) {
    uint64_t low = (uint32_t)pair, high = pair >> 32;
    return (high * largest + high + ((low * largest + low) >> 32)) >> 32;
}

// Returns the upper half of factor * (largest + 1) + addend.
PORTABLE uint64_t random_scale(uint64_t factor, uint64_t largest, uint64_t addend) {
    uint64_t product = factor * largest, sum = product + factor;
    return multiply_high(factor, largest) + (sum < product) + (sum + addend < sum);
}

// Returns floor((low + high * 2^64) * (largest + 1) / 2^128).
PORTABLE uint64_t random_wide_integer(uint64_t low, uint64_t high, uint64_t largest) {
    return random_scale(high, largest, random_scale(low, largest, 0));
}

// Normals come in pairs, by the Box-Muller transform. Both fractions are odd multiples of their
// step, so no normal is zero or infinite.
typedef struct {
    double squared_radius, cosine, sine;
} random_polar;

PORTABLE random_polar random_polar_f64(uint64_t for_radius, uint64_t for_angle) {
    const uint64_t odd = 1U << 11;
    random_polar point;
    point.squared_radius = -2 * log_positive_f64(random_fraction_f64(for_radius | odd));
    sincos_turns_f64(random_fraction_f64(for_angle | odd), &point.sine, &point.cosine);
    return point;
}

PORTABLE void random_coordinates(random_polar point, double out[2]) {
    double radius = sqrt(point.squared_radius);
    out[0] = radius * point.cosine;
    out[1] = radius * point.sine;
}

PORTABLE void random_normals_f64(uint64_t for_radius, uint64_t for_angle, double out[2]) {
    random_coordinates(random_polar_f64(for_radius, for_angle), out);
}

// The radius takes all 32 bits, which carries the tails to 6.76 deviations; 24 would end at 5.77.
PORTABLE void random_normals_f32(uint32_t for_radius, uint32_t for_angle, float out[2]) {
    const float below_one = 0x1.fffffep-1F;
    float fraction = ((float)for_radius + 0.5F) * 0x1p-32F;
    float radius = sqrtf(-2 * log_positive_f32(fraction < below_one ? fraction : below_one));
    float sine, cosine;
    sincos_turns_f32(random_fraction_f32(for_angle | 1U << 8), &sine, &cosine);
    out[0] = radius * cosine;
    out[1] = radius * sine;
}

PORTABLE void generate_index_i64(uint64_t seed, uint64_t largest, int64_t group, int64_t out[4]) {
    (void)seed, (void)largest;
    UNROLL
    for (int i = 0; i < 4; i++)
        out[i] = 4 * group + i;
}

PORTABLE void generate_bits_u32(uint64_t seed, uint64_t largest, int64_t group, uint32_t out[4]) {
    (void)largest;
    random_words(seed, group, out);
}

PORTABLE void generate_integers_u64(uint64_t seed, uint64_t largest, int64_t group,
                                    uint64_t out[4]) {
    uint64_t pairs[4];
    if (random_integer_is_wide(largest)) {
        UNROLL
        for (int i = 0; i < 4; i++) {
            random_pairs(seed, 4 * group + i, pairs);
            out[i] = random_wide_integer(pairs[0], pairs[1], largest);
        }
        return;
    }
    random_pairs(seed, 2 * group, pairs);
    random_pairs(seed, 2 * group + 1, pairs + 2);
    UNROLL
    for (int i = 0; i < 4; i++)
        out[i] = random_narrow_integer(pairs[i], (uint32_t)largest);
}

PORTABLE void generate_uniform_f32(uint64_t seed, uint64_t largest, int64_t group, float out[4]) {
    uint32_t words[4];
    (void)largest;
    random_words(seed, group, words);
    UNROLL
    for (int i = 0; i < 4; i++)
        out[i] = random_fraction_f32(words[i]);
}

PORTABLE void generate_uniform_f64(uint64_t seed, uint64_t largest, int64_t group, double out[4]) {
    uint64_t pairs[4];
    (void)largest;
    random_pairs(seed, 2 * group, pairs);
    random_pairs(seed, 2 * group + 1, pairs + 2);
    UNROLL
    for (int i = 0; i < 4; i++)
        out[i] = random_fraction_f64(pairs[i]);
}

PORTABLE void generate_normal_f32(uint64_t seed, uint64_t largest, int64_t group, float out[4]) {
    uint32_t words[4];
    (void)largest;
    random_words(seed, group, words);
    random_normals_f32(words[0], words[1], out);
    random_normals_f32(words[2], words[3], out + 2);
}

PORTABLE void generate_normal_f64(uint64_t seed, uint64_t largest, int64_t group, double out[4]) {
    uint64_t pairs[4];
    (void)largest;
    random_pairs(seed, 2 * group, pairs);
    random_pairs(seed, 2 * group + 1, pairs + 2);
    // A GPU's square root branches. Ahead of both roots, the points share their coefficients.
    random_polar first = random_polar_f64(pairs[0], pairs[1]);
    random_polar second = random_polar_f64(pairs[2], pairs[3]);
    random_coordinates(first, out);
    random_coordinates(second, out + 2);
}

#endif
