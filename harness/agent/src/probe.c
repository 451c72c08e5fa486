/* Measures what C leaves to the compiler, the ABI or the cpu, and prints it as the probe's `key=value` lines.
 *
 * It is compiled with -O2 and no other flag, so it sees the defaults that a project's C gets. Every operand is
 * volatile, or the compiler would work the answer out by rules of its own. */
#define _GNU_SOURCE
#include <float.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
#ifdef __linux__
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

static void flag(const char *key, int value) { printf("%s=%s\n", key, value ? "true" : "false"); }

static void number(const char *key, long value) { printf("%s=%ld\n", key, value); }

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void arithmetic(void) {
    /* The square is 1 + 2^-39 + 2^-80, whose last term is too small for the x87 too. Only a fused operation keeps it. */
    volatile double factor = 1 + 0x1p-40, rounded = 1 + 0x1p-39, one = 1, tiny = 0x1p-60;
    flag("fuses_multiply_add", factor * factor - rounded != 0);
    flag("excess_precision", one + tiny - one != 0);
    number("long_double_digits", LDBL_MANT_DIG);
}

static void not_a_number(void) {
    volatile double zero = 0, one = 1;
    flag("new_nan_negative", bits_of(zero / zero) >> 63);

    /* Which bit makes a NaN quiet differs on MIPS, so this starts from one that the cpu has made. */
    volatile float narrow_zero = 0;
    union { float value; uint32_t bits; } nan = {narrow_zero / narrow_zero};
    nan.bits = (nan.bits ^ 0x100) | 0x80000000;
    volatile float marked = nan.value;
    flag("nan_keeps_sign", bits_of(marked) >> 63);
    uint32_t before = nan.bits;
    nan.value = (double)marked + one;
    flag("nan_keeps_payload", nan.bits << 1 == before << 1);
    flag("nan_quiet_bit_set", bits_of(zero / zero) >> 51 & 1);
}

/* Prints the bits that a conversion gives for a value which the type cannot hold. */
#define CONVERT(key, type, value) \
    do { \
        volatile double from = (value); \
        printf("%s=0x%llx\n", key, (unsigned long long)(type)from & (~0ull >> (64 - 8 * sizeof(type)))); \
    } while (0)

static void conversions(void) {
    volatile double zero = 0;
    CONVERT("negative_to_u32", uint32_t, -4.0);
    CONVERT("negative_to_u64", uint64_t, -4.0);
    CONVERT("large_to_u32", uint32_t, 0x1p32 + 4);
    CONVERT("large_to_u64", uint64_t, 0x1p64);
    CONVERT("large_to_i32", int32_t, 0x1p32 + 4);
    CONVERT("large_to_i64", int64_t, 0x1p64);
    CONVERT("nan_to_i32", int32_t, zero / zero);
    CONVERT("nan_to_i64", int64_t, zero / zero);
}

static void types(void) {
    struct padded { char first; int64_t second; };
    number("int64_alignment", offsetof(struct padded, second));
    number("time_bits", sizeof(time_t) * 8);
    number("file_offset_bits", sizeof(off_t) * 8);
    flag("wchar_signed", (wchar_t)-1 < 0);
}

#ifdef __linux__
static sigjmp_buf escape;

static void leave(int signal) { siglongjmp(escape, signal); }

static int raises(int signal, void (*code)(void)) {
    struct sigaction action = {.sa_handler = leave}, before;
    sigaction(signal, &action, &before);
    int raised = sigsetjmp(escape, 1) != 0;
    if (!raised)
        code();
    sigaction(signal, &before, NULL);
    return raised;
}

/* For the target's own probe, on an ISA whose kernel does not tell of its features. */
int everyarch_runs(void (*code)(void)) { return !raises(SIGILL, code); }

static void load_from_odd_address(void) {
    static _Alignas(16) char bytes[32];
    volatile uint64_t *volatile odd = (void *)(bytes + 1);
    (void)*odd;
}

static void *reserve(size_t size) {
    return mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static void memory(void) {
    flag("misaligned_traps", raises(SIGBUS, load_from_odd_address));
#ifdef _SC_LEVEL1_DCACHE_LINESIZE
    long line = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);
#else
    long line = 0;
#endif
    number("cache_line", line > 0 ? line : 0);

    int width = 0;
    for (uintptr_t address = (uintptr_t)reserve(1 << 20) | (uintptr_t)&width; address; address >>= 1)
        width++;
    number("highest_address_bits", width);

    /* Some kernels have more room for a program that asks for it. That does not count, so the search starts here. */
    int size = width - 1;
    void *area = MAP_FAILED;
    while (size > 20 && (area = reserve((size_t)1 << size)) == MAP_FAILED)
        size--;
    if (area != MAP_FAILED)
        munmap(area, (size_t)1 << size);
    number("largest_mapping_bits", size);
}
#endif

void everyarch_measure(void) {
    arithmetic();
    not_a_number();
    conversions();
    types();
#ifdef __linux__
    memory();
#endif
}
