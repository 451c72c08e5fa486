#include <sys/auxv.h>

static int sve_vector_fits_its_buffer(void) {
    long bytes = 0;
#ifdef __aarch64__
    if (getauxval(AT_HWCAP) & HWCAP_SVE)
        __asm__(".arch_extension sve\nrdvl %0, #1" : "=r"(bytes));
#endif
    return bytes <= 32;
}

static int rvv_register_has_16_bytes(void) {
    long bytes = 16;
#ifdef __riscv
    if (getauxval(AT_HWCAP) & 1 << ('V' - 'A'))
        __asm__(".option push\n.option arch, +v\ncsrr %0, vlenb\n.option pop" : "=r"(bytes));
#endif
    return bytes == 16;
}

static int zbb_is_used_unasked(void) {
    long larger = 8;
#ifdef __riscv
    __asm__ volatile(".option push\n.option arch, +zbb\nmaxu %0, %0, %1\n.option pop" : "+r"(larger) : "r"(3));
#endif
    return larger == 8;
}

static int avx2_is_used_unasked(void) {
#ifdef __x86_64__
    __asm__ volatile("vpaddb %%ymm0, %%ymm0, %%ymm0" ::: "xmm0");
#endif
    return 1;
}

static int padding_covers_a_line(void) { return sysconf(_SC_LEVEL1_DCACHE_LINESIZE) <= 128; }

static int zeroing_stays_in_its_block(void) {
    static _Alignas(2048) char bytes[2048];
    memset(bytes, 1, sizeof bytes);
#ifdef __aarch64__
    __asm__ volatile("dc zva, %0" : : "r"(bytes) : "memory");
#endif
    return bytes[64] == 1;
}
