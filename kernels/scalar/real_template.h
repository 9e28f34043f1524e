// This template defines the functions that read the same for booleans, integers and real floats.
// The includer defines T, NAME(name) and CAST_TO(suffix).

PORTABLE uint8_t NAME(equal)(T a, T b) {
    return a == b;
}

PORTABLE uint8_t NAME(not_equal)(T a, T b) {
    return a != b;
}

PORTABLE uint8_t NAME(less)(T a, T b) {
    return a < b;
}

PORTABLE uint8_t NAME(less_equal)(T a, T b) {
    return a <= b;
}

PORTABLE T NAME(where)(uint8_t condition, T a, T b) {
    return condition ? a : b;
}

PORTABLE uint8_t CAST_TO(bool)(T a) {
    return a != 0;
}

PORTABLE float CAST_TO(f32)(T a) {
    return (float)a;
}

PORTABLE double CAST_TO(f64)(T a) {
    return (double)a;
}
