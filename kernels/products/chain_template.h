// This template sums one block of one result's terms, on host and device. The includer defines the
// element type T and its SUFFIX.

#define multiply_add JOIN(multiply_add_, SUFFIX)
#define settle JOIN(settle_, SUFFIX)
#define chain JOIN(chain_, SUFFIX)

PORTABLE T chain(const T *a, int64_t a_step, const T *b, int64_t b_step, int terms) {
    T sum = 0;
    int term = 0;
    // The additions wait for each other, but a device can have many loads in flight.
    for (; term + 16 <= terms; term += 16) {
        UNROLL
        for (int i = 0; i < 16; i++)
            sum = multiply_add(a[(term + i) * a_step], b[(term + i) * b_step], sum);
    }
    for (; term < terms; term++)
        sum = multiply_add(a[term * a_step], b[term * b_step], sum);
    return settle(sum);
}
