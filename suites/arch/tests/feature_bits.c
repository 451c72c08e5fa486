/* Where the headers of the kernel, the C library and the compiler put each feature's bit. */

/* Each name is first a constant that is 0. A header that knows the name hides the constant behind its macro. */
#define WORD(text)
#define BIT(feature, macro) static const int macro __attribute__((unused));
#include "feature_bits.h"
#undef WORD
#undef BIT

#include <string.h>
#include <sys/auxv.h>
#if __has_include(<asm/hwcap.h>)
#include <asm/hwcap.h>
#endif
#if __has_include(<asm/hwprobe.h>)
#include <asm/hwprobe.h>
#endif
#if defined __x86_64__ || defined __i386__
#include <cpuid.h>
/* GCC has no name for this bit. glibc numbers the bits of all words in one sequence. */
#if !defined bit_MONITOR && __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#define bit_MONITOR (1u << x86_cpu_MONITOR % 32)
#endif
#endif

/* The word that holds the feature, or null if it is not listed. The mask is 0 if the headers are too old to have it. */
const char *fixture_feature_bit(const char *name, unsigned long long *mask) {
    const char *word = NULL;
#define WORD(text) word = text;
/* Bit 31 of an int must not spread to the upper half. */
#define BIT(feature, macro)                                                           \
    if (strcmp(name, feature) == 0) {                                                 \
        *mask = sizeof(macro) == 4 ? (unsigned)(macro) : (unsigned long long)(macro); \
        return word;                                                                  \
    }
#include "feature_bits.h"
    (void)name, (void)mask, (void)word;
    return NULL;
}
