// tools/fit_polynomials.py writes this file. Released results depend on all its bits.
#ifndef GPUBATCH_KERNELS_ELEMENTARY_POLYNOMIALS_H
#define GPUBATCH_KERNELS_ELEMENTARY_POLYNOMIALS_H

#include "kernels/portable.h"

// clang-format off

// exp(x) = 1 + x + x^2 P(x), within 2^-28.2.
PORTABLE float exp_polynomial_f32(float x) {
    float sum = 0x1.6a5414p-10f;
    sum = fmaf(sum, x, 0x1.123988p-7f);
    sum = fmaf(sum, x, 0x1.5558aap-5f);
    sum = fmaf(sum, x, 0x1.555492p-3f);
    return fmaf(sum, x, 0x1.fffffcp-2f);
}

// exp(x) = 1 + x + x^2 P(x), within 2^-57.9.
PORTABLE_COEFFICIENTS double exp_coefficients[10] = {
    0x1.ad9bdb330024bp-26, 0x1.28ae16010abb9p-22, 0x1.71df13473fb6p-19,
    0x1.a01999469339fp-16, 0x1.a01a01327cecdp-13, 0x1.6c16c1847e85cp-10,
    0x1.111111112638p-7, 0x1.55555555506a5p-5, 0x1.55555555555p-3,
    0x1.000000000000ap-1,
};
PORTABLE double exp_polynomial_f64(double x) {
    double sum = exp_coefficients[0];
    sum = fma(sum, x, exp_coefficients[1]);
    sum = fma(sum, x, exp_coefficients[2]);
    sum = fma(sum, x, exp_coefficients[3]);
    sum = fma(sum, x, exp_coefficients[4]);
    sum = fma(sum, x, exp_coefficients[5]);
    sum = fma(sum, x, exp_coefficients[6]);
    sum = fma(sum, x, exp_coefficients[7]);
    sum = fma(sum, x, exp_coefficients[8]);
    return fma(sum, x, exp_coefficients[9]);
}

// expm1(x) = x + x^2 P(x), within 2^-31.0.
PORTABLE float expm1_polynomial_f32(float x) {
    float sum = 0x1.9e156p-13f;
    sum = fmaf(sum, x, 0x1.6d4372p-10f);
    sum = fmaf(sum, x, 0x1.111302p-7f);
    sum = fmaf(sum, x, 0x1.5554fp-5f);
    sum = fmaf(sum, x, 0x1.555554p-3f);
    return fmaf(sum, x, 0x1p-1f);
}

// expm1(x) = x + x^2 P(x), within 2^-61.5.
PORTABLE_COEFFICIENTS double expm1_coefficients[11] = {
    0x1.1f1a22d56b19cp-29, 0x1.af5f2f47d0b99p-26, 0x1.27e5134470e06p-22,
    0x1.71ddf80de5fe4p-19, 0x1.a01a018e0b4p-16, 0x1.a01a01b003fe8p-13,
    0x1.6c16c16c1ab05p-10, 0x1.111111110f654p-7, 0x1.555555555554dp-5,
    0x1.5555555555559p-3, 0x1p-1,
};
PORTABLE double expm1_polynomial_f64(double x) {
    double sum = expm1_coefficients[0];
    sum = fma(sum, x, expm1_coefficients[1]);
    sum = fma(sum, x, expm1_coefficients[2]);
    sum = fma(sum, x, expm1_coefficients[3]);
    sum = fma(sum, x, expm1_coefficients[4]);
    sum = fma(sum, x, expm1_coefficients[5]);
    sum = fma(sum, x, expm1_coefficients[6]);
    sum = fma(sum, x, expm1_coefficients[7]);
    sum = fma(sum, x, expm1_coefficients[8]);
    sum = fma(sum, x, expm1_coefficients[9]);
    return fma(sum, x, expm1_coefficients[10]);
}

// log1p(x) = x + x^2 P(x), within 2^-27.8.
PORTABLE float log1p_polynomial_f32(float x) {
    float sum = -0x1.3842a2p-4f;
    sum = fmaf(sum, x, 0x1.08615p-3f);
    sum = fmaf(sum, x, -0x1.0f40b6p-3f);
    sum = fmaf(sum, x, 0x1.226e14p-3f);
    sum = fmaf(sum, x, -0x1.5425b4p-3f);
    sum = fmaf(sum, x, 0x1.99a418p-3f);
    sum = fmaf(sum, x, -0x1.000432p-2f);
    sum = fmaf(sum, x, 0x1.55555p-2f);
    return fmaf(sum, x, -0x1.fffff8p-2f);
}

// 1 / x = P(x), within 2^-9.6.
PORTABLE_COEFFICIENTS double reciprocal_coefficients[3] = {
    0x1.dea4e0084c307p-4, -0x1.71e1182d6498bp-1, 0x1.7a4cd7f32677fp+0,
};
PORTABLE double reciprocal_polynomial_f64(double x) {
    double sum = reciprocal_coefficients[0];
    sum = fma(sum, x, reciprocal_coefficients[1]);
    return fma(sum, x, reciprocal_coefficients[2]);
}

// 2 atanh(s) = 2 s + s^3 P(s^2), within 2^-59.5.
PORTABLE_COEFFICIENTS double atanh_coefficients[7] = {
    0x1.2f03ff46884fbp-3, 0x1.39a1e355b6e9fp-3, 0x1.74663d14d801ap-3,
    0x1.c71c5213dab25p-3, 0x1.24924941e18e3p-2, 0x1.999999997ff1ap-2,
    0x1.5555555555592p-1,
};
PORTABLE double atanh_polynomial_f64(double x) {
    double sum = atanh_coefficients[0];
    sum = fma(sum, x, atanh_coefficients[1]);
    sum = fma(sum, x, atanh_coefficients[2]);
    sum = fma(sum, x, atanh_coefficients[3]);
    sum = fma(sum, x, atanh_coefficients[4]);
    sum = fma(sum, x, atanh_coefficients[5]);
    return fma(sum, x, atanh_coefficients[6]);
}

// atanh(s) = s + s^3 / 3 + s^5 P(s^2), within 2^-73.5.
PORTABLE_COEFFICIENTS double precise_atanh_coefficients[8] = {
    0x1.eababe9b751fcp-5, 0x1.de3eccfcf52e8p-5, 0x1.1120666cd9f97p-4,
    0x1.3b1365039c59bp-4, 0x1.745d18288359dp-4, 0x1.c71c71c598171p-4,
    0x1.2492492492f48p-3, 0x1.9999999999996p-3,
};
PORTABLE double precise_atanh_polynomial_f64(double x) {
    double sum = precise_atanh_coefficients[0];
    sum = fma(sum, x, precise_atanh_coefficients[1]);
    sum = fma(sum, x, precise_atanh_coefficients[2]);
    sum = fma(sum, x, precise_atanh_coefficients[3]);
    sum = fma(sum, x, precise_atanh_coefficients[4]);
    sum = fma(sum, x, precise_atanh_coefficients[5]);
    sum = fma(sum, x, precise_atanh_coefficients[6]);
    return fma(sum, x, precise_atanh_coefficients[7]);
}

// log2(1 + x) = x P(x), within 2^-35.8.
PORTABLE_COEFFICIENTS double short_log2_coefficients[13] = {
    0x1.3cec136549dc6p-4, -0x1.2492a85b3f169p-3, 0x1.2877beb29a64cp-3,
    -0x1.252e3d2523a3fp-3, 0x1.4527e97270ae7p-3, -0x1.7141682fa9dc3p-3,
    0x1.a63f596aefb6bp-3, -0x1.ec72b719acd3bp-3, 0x1.277651b045e5ep-2,
    -0x1.7154709241642p-2, 0x1.ec709ebc553b9p-2, -0x1.715476566176ap-1,
    0x1.71547652a1d5cp+0,
};
PORTABLE double short_log2_polynomial_f64(double x) {
    double sum = short_log2_coefficients[0];
    sum = fma(sum, x, short_log2_coefficients[1]);
    sum = fma(sum, x, short_log2_coefficients[2]);
    sum = fma(sum, x, short_log2_coefficients[3]);
    sum = fma(sum, x, short_log2_coefficients[4]);
    sum = fma(sum, x, short_log2_coefficients[5]);
    sum = fma(sum, x, short_log2_coefficients[6]);
    sum = fma(sum, x, short_log2_coefficients[7]);
    sum = fma(sum, x, short_log2_coefficients[8]);
    sum = fma(sum, x, short_log2_coefficients[9]);
    sum = fma(sum, x, short_log2_coefficients[10]);
    sum = fma(sum, x, short_log2_coefficients[11]);
    return fma(sum, x, short_log2_coefficients[12]);
}

// 2^x = 1 + x P(x), within 2^-28.9.
PORTABLE_COEFFICIENTS double short_exp2_coefficients[6] = {
    0x1.41fcc99b6436cp-13, 0x1.5f3e6f07e0aep-10, 0x1.3b2d4b8ea3394p-7,
    0x1.c6aee84391a02p-5, 0x1.ebfbdc3db7c39p-3, 0x1.62e430af7c9f9p-1,
};
PORTABLE double short_exp2_polynomial_f64(double x) {
    double sum = short_exp2_coefficients[0];
    sum = fma(sum, x, short_exp2_coefficients[1]);
    sum = fma(sum, x, short_exp2_coefficients[2]);
    sum = fma(sum, x, short_exp2_coefficients[3]);
    sum = fma(sum, x, short_exp2_coefficients[4]);
    return fma(sum, x, short_exp2_coefficients[5]);
}

// sin(r) = r + r^3 P(r^2), within 2^-27.8.
PORTABLE float sin_polynomial_f32(float x) {
    float sum = -0x1.99159ep-13f;
    sum = fmaf(sum, x, 0x1.1106bap-7f);
    return fmaf(sum, x, -0x1.555544p-3f);
}

// sin(r) = r + r^3 P(r^2), within 2^-57.6.
PORTABLE_COEFFICIENTS double sin_coefficients[6] = {
    0x1.5d742c233cdeep-33, -0x1.ae5dfcfba998dp-26, 0x1.71de34f30beb4p-19,
    -0x1.a01a019b7b323p-13, 0x1.111111110f3e3p-7, -0x1.5555555555546p-3,
};
PORTABLE double sin_polynomial_f64(double x) {
    double sum = sin_coefficients[0];
    sum = fma(sum, x, sin_coefficients[1]);
    sum = fma(sum, x, sin_coefficients[2]);
    sum = fma(sum, x, sin_coefficients[3]);
    sum = fma(sum, x, sin_coefficients[4]);
    return fma(sum, x, sin_coefficients[5]);
}

// cos(r) = 1 + r^2 P(r^2), within 2^-32.6.
PORTABLE float cos_polynomial_f32(float x) {
    float sum = 0x1.999d48p-16f;
    sum = fmaf(sum, x, -0x1.6c0b0ep-10f);
    sum = fmaf(sum, x, 0x1.555548p-5f);
    return fmaf(sum, x, -0x1p-1f);
}

// cos(r) = 1 + r^2 P(r^2), within 2^-63.5.
PORTABLE_COEFFICIENTS double cos_coefficients[7] = {
    -0x1.8f81bbc2b4c1ap-37, 0x1.1ee99403ca22ep-29, -0x1.27e4f78674b51p-22,
    0x1.a01a019bf7f6dp-16, -0x1.6c16c16c149dcp-10, 0x1.5555555555548p-5,
    -0x1p-1,
};
PORTABLE double cos_polynomial_f64(double x) {
    double sum = cos_coefficients[0];
    sum = fma(sum, x, cos_coefficients[1]);
    sum = fma(sum, x, cos_coefficients[2]);
    sum = fma(sum, x, cos_coefficients[3]);
    sum = fma(sum, x, cos_coefficients[4]);
    sum = fma(sum, x, cos_coefficients[5]);
    return fma(sum, x, cos_coefficients[6]);
}

// sin(2 pi r) = 2 pi r + r^3 P(r^2), within 2^-27.9.
PORTABLE float sin_turns_polynomial_f32(float x) {
    float sum = -0x1.2dbd92p+6f;
    sum = fmaf(sum, x, 0x1.465fc4p+6f);
    return fmaf(sum, x, -0x1.4abbbep+5f);
}

// sin(2 pi r) = 2 pi r + r^3 P(r^2), within 2^-57.9.
PORTABLE_COEFFICIENTS double sin_turns_coefficients[6] = {
    0x1.e3fe0b0d046ffp+1, -0x1.e300951c2cdf2p+3, 0x1.5078300822ed9p+5,
    -0x1.32d2cce31f886p+6, 0x1.466bc67758c69p+6, -0x1.4abbce625be46p+5,
};
PORTABLE double sin_turns_polynomial_f64(double x) {
    double sum = sin_turns_coefficients[0];
    sum = fma(sum, x, sin_turns_coefficients[1]);
    sum = fma(sum, x, sin_turns_coefficients[2]);
    sum = fma(sum, x, sin_turns_coefficients[3]);
    sum = fma(sum, x, sin_turns_coefficients[4]);
    return fma(sum, x, sin_turns_coefficients[5]);
}

// cos(2 pi r) = 1 + r^2 P(r^2), within 2^-30.9.
PORTABLE float cos_turns_polynomial_f32(float x) {
    float sum = 0x1.d62278p+5f;
    sum = fmaf(sum, x, -0x1.55b68cp+6f);
    sum = fmaf(sum, x, 0x1.03c1b6p+6f);
    return fmaf(sum, x, -0x1.3bd3ccp+4f);
}

// cos(2 pi r) = 1 + r^2 P(r^2), within 2^-61.2.
PORTABLE_COEFFICIENTS double cos_turns_coefficients[7] = {
    -0x1.b15c6dc44c244p+0, 0x1.f9c877f6edc36p+2, -0x1.a6d1e6f919e9bp+4,
    0x1.e1f5067b5418ep+5, -0x1.55d3c7e3c301ap+6, 0x1.03c1f081b5a66p+6,
    -0x1.3bd3cc9be45dep+4,
};
PORTABLE double cos_turns_polynomial_f64(double x) {
    double sum = cos_turns_coefficients[0];
    sum = fma(sum, x, cos_turns_coefficients[1]);
    sum = fma(sum, x, cos_turns_coefficients[2]);
    sum = fma(sum, x, cos_turns_coefficients[3]);
    sum = fma(sum, x, cos_turns_coefficients[4]);
    sum = fma(sum, x, cos_turns_coefficients[5]);
    return fma(sum, x, cos_turns_coefficients[6]);
}

// arctan(q) = q + q^3 P(q^2), within 2^-27.5.
PORTABLE float arctan_polynomial_f32(float x) {
    float sum = -0x1.a5098cp-5f;
    sum = fmaf(sum, x, 0x1.a053b4p-4f);
    sum = fmaf(sum, x, -0x1.22526ep-3f);
    sum = fmaf(sum, x, 0x1.997bb2p-3f);
    return fmaf(sum, x, -0x1.555514p-2f);
}

// arctan(q) = q + q^3 P(q^2), within 2^-57.8.
PORTABLE_COEFFICIENTS double arctan_coefficients[12] = {
    0x1.4c2876149a819p-7, -0x1.c1faac54c455p-6, 0x1.571de82ccededp-5,
    -0x1.a3a772512b1dbp-5, 0x1.dfed0a8d2bab9p-5, -0x1.10f366b2a2591p-4,
    0x1.3b11453521c3dp-4, -0x1.745cf54d68e63p-4, 0x1.c71c709680165p-4,
    -0x1.249249216fc4bp-3, 0x1.99999999914d5p-3, -0x1.5555555555518p-2,
};
PORTABLE double arctan_polynomial_f64(double x) {
    double sum = arctan_coefficients[0];
    sum = fma(sum, x, arctan_coefficients[1]);
    sum = fma(sum, x, arctan_coefficients[2]);
    sum = fma(sum, x, arctan_coefficients[3]);
    sum = fma(sum, x, arctan_coefficients[4]);
    sum = fma(sum, x, arctan_coefficients[5]);
    sum = fma(sum, x, arctan_coefficients[6]);
    sum = fma(sum, x, arctan_coefficients[7]);
    sum = fma(sum, x, arctan_coefficients[8]);
    sum = fma(sum, x, arctan_coefficients[9]);
    sum = fma(sum, x, arctan_coefficients[10]);
    return fma(sum, x, arctan_coefficients[11]);
}

// erf(a) = a + a P(a^2), within 2^-29.3.
PORTABLE float erf_polynomial_f32(float x) {
    float sum = 0x1.4916f2p-14f;
    sum = fmaf(sum, x, -0x1.a3d7ecp-11f);
    sum = fmaf(sum, x, 0x1.54017p-8f);
    sum = fmaf(sum, x, -0x1.b7f88cp-6f);
    sum = fmaf(sum, x, 0x1.ce2cf2p-4f);
    sum = fmaf(sum, x, -0x1.81273ep-2f);
    return fmaf(sum, x, 0x1.06eba8p-3f);
}

// erf(a) = a + a P(a^2), within 2^-56.0.
PORTABLE_COEFFICIENTS double erf_coefficients[12] = {
    -0x1.ab136970f52b5p-31, 0x1.d6e311c60f273p-27, -0x1.5bfe588500a7cp-23,
    0x1.b97e3f4e3a5ecp-20, -0x1.f4ca1fcfb3304p-17, 0x1.f9a2b74d41c63p-14,
    -0x1.c02db0144c896p-11, 0x1.565bccf7e097bp-8, -0x1.b82ce311edfd3p-6,
    0x1.ce2f21a0408cfp-4, -0x1.812746b0379b2p-2, 0x1.06eba8214db68p-3,
};
PORTABLE double erf_polynomial_f64(double x) {
    double sum = erf_coefficients[0];
    sum = fma(sum, x, erf_coefficients[1]);
    sum = fma(sum, x, erf_coefficients[2]);
    sum = fma(sum, x, erf_coefficients[3]);
    sum = fma(sum, x, erf_coefficients[4]);
    sum = fma(sum, x, erf_coefficients[5]);
    sum = fma(sum, x, erf_coefficients[6]);
    sum = fma(sum, x, erf_coefficients[7]);
    sum = fma(sum, x, erf_coefficients[8]);
    sum = fma(sum, x, erf_coefficients[9]);
    sum = fma(sum, x, erf_coefficients[10]);
    return fma(sum, x, erf_coefficients[11]);
}

// log(erfc(1 + x)) = P(x), within 2^-26.9.
PORTABLE float log_erfc_polynomial_f32(float x) {
    float sum = 0x1.726bap-13f;
    sum = fmaf(sum, x, -0x1.d4e1dap-10f);
    sum = fmaf(sum, x, 0x1.423c1ep-7f);
    sum = fmaf(sum, x, -0x1.53a776p-5f);
    sum = fmaf(sum, x, -0x1.afaec8p-1f);
    sum = fmaf(sum, x, -0x1.51c99ep+1f);
    return fmaf(sum, x, -0x1.d97fcp+0f);
}

// log(erfc(1 + x)) = P(x), within 2^-58.8.
PORTABLE_COEFFICIENTS double log_erfc_coefficients[19] = {
    0x1.28be1b7d12a5dp-40, -0x1.00aec39654374p-35, 0x1.994a518e7cb0ep-32,
    -0x1.8d3b4be4bd7dep-29, 0x1.02269fed9be52p-26, -0x1.c2116e2652fc8p-25,
    0x1.a6718e87dc663p-24, 0x1.2fe2435eebf7dp-23, -0x1.1439b79ca5159p-19,
    0x1.425db3e835b2bp-17, -0x1.c7a2807113f6cp-16, 0x1.b8dc02cec6e94p-16,
    0x1.f1b3a8ca5e43dp-13, -0x1.033f6633ce88dp-9, 0x1.48c9d3f0ebe8cp-7,
    -0x1.5477f09c2c701p-5, -0x1.afabc11a29366p-1, -0x1.51c9b0006c23bp+1,
    -0x1.d97fbf27aa2a1p+0,
};
PORTABLE double log_erfc_polynomial_f64(double x) {
    double sum = log_erfc_coefficients[0];
    sum = fma(sum, x, log_erfc_coefficients[1]);
    sum = fma(sum, x, log_erfc_coefficients[2]);
    sum = fma(sum, x, log_erfc_coefficients[3]);
    sum = fma(sum, x, log_erfc_coefficients[4]);
    sum = fma(sum, x, log_erfc_coefficients[5]);
    sum = fma(sum, x, log_erfc_coefficients[6]);
    sum = fma(sum, x, log_erfc_coefficients[7]);
    sum = fma(sum, x, log_erfc_coefficients[8]);
    sum = fma(sum, x, log_erfc_coefficients[9]);
    sum = fma(sum, x, log_erfc_coefficients[10]);
    sum = fma(sum, x, log_erfc_coefficients[11]);
    sum = fma(sum, x, log_erfc_coefficients[12]);
    sum = fma(sum, x, log_erfc_coefficients[13]);
    sum = fma(sum, x, log_erfc_coefficients[14]);
    sum = fma(sum, x, log_erfc_coefficients[15]);
    sum = fma(sum, x, log_erfc_coefficients[16]);
    sum = fma(sum, x, log_erfc_coefficients[17]);
    return fma(sum, x, log_erfc_coefficients[18]);
}

// clang-format on

#endif
