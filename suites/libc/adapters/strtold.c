/* Rust has no long double, so the result comes back as 16 bytes. The return value tells its format. */
#include <float.h>

static int adapt_strtold(const char *text, char **end, unsigned char bytes[16]) {
    union { long double value; unsigned char bytes[16]; } result = {.bytes = {0}};
    result.value = strtold(text, end);
    for (int i = 0; i < 16; i++) bytes[i] = result.bytes[i];
    return LDBL_MANT_DIG;
}
