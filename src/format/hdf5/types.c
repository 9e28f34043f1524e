#include "format/hdf5/types.h"

#define OWN_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? H5T_ORDER_LE : H5T_ORDER_BE)

// From its highest bit down, each of these floats has a sign, an exponent and a mantissa.
static const struct float_layout {
    enum dtype dtype;
    size_t exponent_bits, mantissa_bits, bias;
} float_layouts[] = {
    {DTYPE_FLOAT16, 5, 10, 15},
    {DTYPE_BFLOAT16, 8, 7, 127},
    {DTYPE_FLOAT32, 8, 23, 127},
    {DTYPE_FLOAT64, 11, 52, 1023},
};

static const char *const truth_names[] = {"FALSE", "TRUE"};
static const char *const part_names[] = {"r", "i"};

static bool find_dtype(enum dtype_kind kind, size_t size, enum dtype *dtype) {
    for (*dtype = 0; *dtype < DTYPE_COUNT; (*dtype)++)
        if (dtypes[*dtype].kind == kind && dtypes[*dtype].size == size)
            return true;
    return false;
}

static const char *classify_order(hid_t type, struct stored_type *stored) {
    if (dtypes[stored->dtype].size == 1)
        return NULL;
    H5T_order_t order = hdf5.H5Tget_order(type);
    stored->swapped = order != OWN_ORDER;
    return order == H5T_ORDER_LE || order == H5T_ORDER_BE ? NULL : "numbers in a mixed byte order";
}

static const char *classify_integer(hid_t type, bool is_signed, struct stored_type *stored) {
    size_t size = hdf5.H5Tget_size(type), bits = hdf5.H5Tget_precision(type);
    if (!find_dtype(is_signed ? KIND_SIGNED : KIND_UNSIGNED, size, &stored->dtype) || bits == 0 ||
        bits > 8 * size)
        return "integers of an unusual width";
    stored->padded = bits < 8 * size;
    return stored->padded ? NULL : classify_order(type, stored);
}

static const char *classify_float(hid_t type, struct stored_type *stored) {
    size_t sign_at = 0, exponent_at = 0, exponent_bits = 0, mantissa_at = 0, mantissa_bits = 0;
    hdf5.H5Tget_fields(type, &sign_at, &exponent_at, &exponent_bits, &mantissa_at, &mantissa_bits);
    for (size_t i = 0; i < COUNT_OF(float_layouts); i++) {
        const struct float_layout *layout = &float_layouts[i];
        stored->dtype = layout->dtype;
        if (hdf5.H5Tget_size(type) == dtypes[layout->dtype].size && mantissa_at == 0 &&
            mantissa_bits == layout->mantissa_bits && exponent_at == mantissa_bits &&
            exponent_bits == layout->exponent_bits && sign_at == exponent_at + exponent_bits &&
            hdf5.H5Tget_ebias(type) == layout->bias && hdf5.H5Tget_norm(type) == H5T_NORM_IMPLIED)
            return classify_order(type, stored);
    }
    return "floats of an unusual width or layout";
}

static bool is_bool(hid_t type) {
    if (hdf5.H5Tget_size(type) != 1 || hdf5.H5Tget_nmembers(type) != 2)
        return false;
    for (int truth = 0; truth < 2; truth++) {
        int member = hdf5.H5Tget_member_index(type, truth_names[truth]);
        union element value = {0};
        if (member < 0 || hdf5.H5Tget_member_value(type, (unsigned)member, &value) < 0 ||
            value.u8 != truth)
            return false;
    }
    return true;
}

static const char *classify_enumeration(hid_t type, struct stored_type *stored) {
    hid_t base = hdf5_temporary(hdf5.H5Tget_super(type));
    if (hdf5.H5Tget_size(base) != hdf5.H5Tget_size(type) ||
        classify_integer(base, hdf5.H5Tget_sign(base) == H5T_SGN_2, stored) || stored->padded)
        return "enumerations of an unusual width";
    if (is_bool(type))
        stored->dtype = DTYPE_BOOL;
    return NULL;
}

static bool is_complex(hid_t type, struct stored_type *stored) {
    size_t size = hdf5.H5Tget_size(type);
    if (hdf5.H5Tget_nmembers(type) != 2)
        return false;
    hid_t parts[2];
    for (unsigned i = 0; i < 2; i++) {
        if (hdf5.H5Tget_member_index(type, part_names[i]) != (int)i ||
            hdf5.H5Tget_member_offset(type, i) != i * size / 2)
            return false;
        parts[i] = hdf5_temporary(hdf5.H5Tget_member_type(type, i));
    }
    return hdf5.H5Tequal(parts[0], parts[1]) > 0 && hdf5.H5Tget_class(parts[0]) == H5T_FLOAT &&
           !classify_float(parts[0], stored) && 2 * dtypes[stored->dtype].size == size &&
           find_dtype(KIND_COMPLEX, size, &stored->dtype);
}

const char *hdf5_classify_type(hid_t type, struct stored_type *stored) {
    *stored = (struct stored_type){0};
    switch (hdf5.H5Tget_class(type)) {
    case H5T_INTEGER:
        return classify_integer(type, hdf5.H5Tget_sign(type) == H5T_SGN_2, stored);
    case H5T_BITFIELD:
        return classify_integer(type, false, stored) || stored->padded ? "bit fields" : NULL;
    case H5T_FLOAT:
        return classify_float(type, stored);
    case H5T_ENUM:
        return classify_enumeration(type, stored);
    case H5T_COMPOUND:
        return is_complex(type, stored) ? NULL : "records (a compound type)";
    case H5T_STRING:
        return "strings";
    case H5T_VLEN:
        return "sequences of varying length";
    case H5T_ARRAY:
        return "elements that are arrays themselves";
    case H5T_REFERENCE:
        return "references";
    default:
        return "elements that are not plain numbers";
    }
}

static hid_t make_integer(enum dtype dtype) {
    hid_t type = hdf5_temporary(hdf5.H5Tcopy(*hdf5.H5T_NATIVE_INT64_g));
    H5T_sign_t sign = dtypes[dtype].kind == KIND_SIGNED ? H5T_SGN_2 : H5T_SGN_NONE;
    if (hdf5.H5Tset_size(type, dtypes[dtype].size) < 0 || hdf5.H5Tset_sign(type, sign) < 0)
        return H5I_INVALID_HID;
    return type;
}

static hid_t make_float(enum dtype dtype) {
    const struct float_layout *layout = float_layouts;
    while (layout->dtype != dtype)
        layout++;
    size_t exponent = layout->exponent_bits, mantissa = layout->mantissa_bits;
    hid_t type = hdf5_temporary(hdf5.H5Tcopy(*hdf5.H5T_NATIVE_DOUBLE_g));
    if (hdf5.H5Tset_fields(type, mantissa + exponent, mantissa, exponent, 0, mantissa) < 0 ||
        hdf5.H5Tset_size(type, dtypes[dtype].size) < 0 || hdf5.H5Tset_ebias(type, layout->bias) < 0)
        return H5I_INVALID_HID;
    return type;
}

static hid_t make_bool(void) {
    hid_t type = hdf5_temporary(hdf5.H5Tenum_create(make_integer(DTYPE_INT8)));
    for (uint8_t truth = 0; truth < 2; truth++)
        if (hdf5.H5Tenum_insert(type, truth_names[truth], &truth) < 0)
            return H5I_INVALID_HID;
    return type;
}

static hid_t make_complex(enum dtype dtype) {
    size_t size = dtypes[dtype].size;
    hid_t part = make_float(dtype_real_part(dtype));
    hid_t type = hdf5_temporary(hdf5.H5Tcreate(H5T_COMPOUND, size));
    for (size_t i = 0; i < 2; i++)
        if (hdf5.H5Tinsert(type, part_names[i], i * size / 2, part) < 0)
            return H5I_INVALID_HID;
    return type;
}

hid_t hdf5_make_type(enum dtype dtype) {
    switch (dtypes[dtype].kind) {
    case KIND_BOOL:
        return make_bool();
    case KIND_FLOAT:
        return make_float(dtype);
    case KIND_COMPLEX:
        return make_complex(dtype);
    default:
        return make_integer(dtype);
    }
}
