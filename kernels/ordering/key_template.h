// This template makes keys that have the order of the elements, in the unsigned type WORD of their
// width. The includer defines WORD and NAME. One formula serves every type, so types of a width
// share code.

// Only floats have a magnitude, which is inverted in negative ones. Subtracting `lowest` takes -inf
// to zero and wraps the negative NaNs around to the top. No number reaches `ceiling` but the
// largest integer.
typedef struct {
    WORD sign, magnitude, lowest, ceiling;
} NAME(key_rule);

PORTABLE NAME(key_rule) NAME(rule_of)(const struct routine_call *call) {
    NAME(key_rule) rule;
    rule.sign = (WORD)call->sizes[ORDER_SIGN];
    rule.magnitude = (WORD)call->sizes[ORDER_MAGNITUDE];
    rule.lowest = (WORD)call->sizes[ORDER_LOWEST];
    rule.ceiling = (WORD)call->sizes[ORDER_CEILING];
    return rule;
}

PORTABLE WORD NAME(fold_negative)(NAME(key_rule) rule, WORD bits) {
    WORD negative = (WORD)(0 - (bits >> (8 * sizeof bits - 1)));
    return (WORD)(bits ^ (negative & rule.magnitude));
}

// A code loses nothing: it is a key in which NaNs still differ.
PORTABLE WORD NAME(encode)(NAME(key_rule) rule, WORD bits) {
    return (WORD)((NAME(fold_negative)(rule, bits) ^ rule.sign) - rule.lowest);
}

PORTABLE WORD NAME(decode)(NAME(key_rule) rule, WORD code) {
    return NAME(fold_negative)(rule, (WORD)((code + rule.lowest) ^ rule.sign));
}

PORTABLE WORD NAME(key_of_code)(NAME(key_rule) rule, WORD code) {
    return code < rule.ceiling ? code : rule.ceiling;
}

PORTABLE WORD NAME(key_of)(NAME(key_rule) rule, WORD bits) {
    return NAME(key_of_code)(rule, NAME(encode)(rule, bits));
}
