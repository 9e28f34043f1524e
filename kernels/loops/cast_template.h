// This template defines the loops of the casts from one real type. The includer defines T and
// SUFFIX, which this file undefines.

static void JOIN(cast_loop, SUFFIX)(enum dtype to, void *restrict result,
                                    const void *restrict operand, size_t count) {
    const T *from = operand;
    switch (to) {
    case DTYPE_BOOL:
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)result)[i] = JOIN(JOIN(cast, SUFFIX), _bool)(from[i]);
        break;
    case DTYPE_INT8:
        for (size_t i = 0; i < count; i++)
            ((int8_t *)result)[i] = JOIN(JOIN(cast, SUFFIX), _i8)(from[i]);
        break;
    case DTYPE_INT16:
        for (size_t i = 0; i < count; i++)
            ((int16_t *)result)[i] = JOIN(JOIN(cast, SUFFIX), _i16)(from[i]);
        break;
    case DTYPE_INT32:
        for (size_t i = 0; i < count; i++)
            ((int32_t *)result)[i] = JOIN(JOIN(cast, SUFFIX), _i32)(from[i]);
        break;
    case DTYPE_INT64:
        for (size_t i = 0; i < count; i++)
            ((int64_t *)result)[i] = JOIN(JOIN(cast, SUFFIX), _i64)(from[i]);
        break;
    case DTYPE_UINT8:
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)result)[i] = JOIN(JOIN(cast, SUFFIX), _u8)(from[i]);
        break;
    case DTYPE_UINT16:
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)result)[i] = JOIN(JOIN(cast, SUFFIX), _u16)(from[i]);
        break;
    case DTYPE_UINT32:
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)result)[i] = JOIN(JOIN(cast, SUFFIX), _u32)(from[i]);
        break;
    case DTYPE_UINT64:
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)result)[i] = JOIN(JOIN(cast, SUFFIX), _u64)(from[i]);
        break;
    case DTYPE_FLOAT32:
        for (size_t i = 0; i < count; i++)
            ((float *)result)[i] = JOIN(JOIN(cast, SUFFIX), _f32)(from[i]);
        break;
    case DTYPE_FLOAT64:
        for (size_t i = 0; i < count; i++)
            ((double *)result)[i] = JOIN(JOIN(cast, SUFFIX), _f64)(from[i]);
        break;
    case DTYPE_COMPLEX64:
        for (size_t i = 0; i < count; i++)
            ((complex64 *)result)[i] = make_complex_f32(JOIN(JOIN(cast, SUFFIX), _f32)(from[i]), 0);
        break;
    case DTYPE_COMPLEX128:
        for (size_t i = 0; i < count; i++)
            ((complex128 *)result)[i] =
                make_complex_f64(JOIN(JOIN(cast, SUFFIX), _f64)(from[i]), 0);
        break;
    default:
        abort();
    }
}

#undef T
#undef SUFFIX
