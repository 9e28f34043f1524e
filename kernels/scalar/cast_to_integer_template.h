// This template casts a boolean or integer type T to each integer type, keeping the low bits. The
// includer defines T and CAST_TO(suffix).

PORTABLE int8_t CAST_TO(i8)(T a) {
    return (int8_t)a;
}

PORTABLE int16_t CAST_TO(i16)(T a) {
    return (int16_t)a;
}

PORTABLE int32_t CAST_TO(i32)(T a) {
    return (int32_t)a;
}

PORTABLE int64_t CAST_TO(i64)(T a) {
    return (int64_t)a;
}

PORTABLE uint8_t CAST_TO(u8)(T a) {
    return (uint8_t)a;
}

PORTABLE uint16_t CAST_TO(u16)(T a) {
    return (uint16_t)a;
}

PORTABLE uint32_t CAST_TO(u32)(T a) {
    return (uint32_t)a;
}

PORTABLE uint64_t CAST_TO(u64)(T a) {
    return (uint64_t)a;
}
