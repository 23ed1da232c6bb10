#include "base/decimal.h"

#include "base/strings.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* All that a double holds exactly. */
static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The division rounds correctly, and a second rounding can only go wrong from a tie. */
static bool to_float(uint64_t digits, int decimals, float *out) {
    double value = (double)(int64_t)digits / powers[decimals];
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    *out = (float)value;
    return (bits & 0x1fffffff) != 0x10000000;
}

float w2v_parse_float(const char *text, char **end) {
    bool negative = *text == '-';
    const char *first = text + negative, *at = first, *point;
    uint64_t digits = 0;
    while ((unsigned)(*at - '0') < 10) digits = digits * 10 + (uint64_t)(*at++ - '0');
    point = at += *at == '.';
    while ((unsigned)(*at - '0') < 10) digits = digits * 10 + (uint64_t)(*at++ - '0');
    float value;
    bool plain = (unsigned)(*first - '0') < 10 && (unsigned char)*at <= ' ' && at - first <= 19 &&
                 digits < 1ULL << 53;
    if (!plain || !to_float(digits, (int)(at - point), &value))
        return strtof_l(text, end, w2v_c_locale());
    *end = (char *)at;
    return value * (float)(1 - 2 * negative);
}

static char *write_digits(bool negative, uint64_t digits, int decimals, char *out) {
    char text[2 * W2V_FLOAT_BYTES], *end = text + W2V_FLOAT_BYTES, *at = end;
    for (int place = 0; place < decimals; place++, digits /= 10) *--at = (char)('0' + digits % 10);
    *--at = '.';
    do *--at = (char)('0' + digits % 10);
    while (digits /= 10);
    *out = '-';
    return mempcpy(out + negative, at, (size_t)(end - at));
}

char *w2v_format_whole(uint64_t value, char *out) {
    char *end = out + 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10) end++;
    for (char *at = end; at > out; value /= 10) *--at = (char)('0' + value % 10);
    return end;
}

char *w2v_format_float(float value, char *out) {
    float size = fabsf(value), back;
    if (size == 0) return write_digits(signbit(value), 0, 1, out);
    if (size >= 1e-6F && size < 1e6F) {
        int decimals = 0; /* for seven digits, then eight; nine always read back */
        for (int k = 0; k < 12; k++) decimals += size * powers[k] < 1e6;
        for (int more = 0; more < 3; more++, decimals++) {
            uint64_t digits = (uint64_t)llrint(size * powers[decimals]);
            if (!to_float(digits, decimals, &back) || back != size) continue;
            for (; decimals > 1 && digits % 10 == 0; decimals--) digits /= 10;
            return write_digits(value < 0, digits, decimals, out);
        }
    }
    locale_t previous = uselocale(w2v_c_locale());
    out += strfromf(out, W2V_FLOAT_BYTES, "%.9g", value);
    uselocale(previous);
    return out;
}

char *w2v_format_six_decimals(float value, char *out) {
    if (fabsf(value) >= 1e9F) return w2v_format_float(value, out);
    return write_digits(signbit(value), (uint64_t)llrint(fabs((double)value) * 1e6), 6, out);
}
