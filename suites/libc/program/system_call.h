/* A Linux system call of up to four arguments, by the conventions of syscall(2). A failure gives minus its number. */

#define IN(name, place, value) register long name __asm__(place) = value

static long system_call(long number, long first, long second, long third, long fourth) {
#if defined __x86_64__
    IN(d, "r10", fourth);
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(d) : "rcx", "r11", "memory");
    return number;
#elif defined __i386__
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third), "S"(fourth) : "memory");
    return number;
#elif defined __aarch64__
    IN(n, "x8", number); IN(a, "x0", first); IN(b, "x1", second); IN(c, "x2", third); IN(d, "x3", fourth);
    __asm__ volatile("svc 0" : "+r"(a) : "r"(n), "r"(b), "r"(c), "r"(d) : "memory");
    return a;
#elif defined __arm__
    IN(n, "r7", number); IN(a, "r0", first); IN(b, "r1", second); IN(c, "r2", third); IN(d, "r3", fourth);
    __asm__ volatile("svc 0" : "+r"(a) : "r"(n), "r"(b), "r"(c), "r"(d) : "memory");
    return a;
#elif defined __riscv
    IN(n, "a7", number); IN(a, "a0", first); IN(b, "a1", second); IN(c, "a2", third); IN(d, "a3", fourth);
    __asm__ volatile("ecall" : "+r"(a) : "r"(n), "r"(b), "r"(c), "r"(d) : "memory");
    return a;
#elif defined __loongarch__
    IN(n, "$a7", number); IN(a, "$a0", first); IN(b, "$a1", second); IN(c, "$a2", third); IN(d, "$a3", fourth);
    __asm__ volatile("syscall 0" : "+r"(a) : "r"(n), "r"(b), "r"(c), "r"(d)
                     : "$t0", "$t1", "$t2", "$t3", "$t4", "$t5", "$t6", "$t7", "$t8", "memory");
    return a;
#elif defined __s390x__
    IN(n, "r1", number); IN(a, "r2", first); IN(b, "r3", second); IN(c, "r4", third); IN(d, "r5", fourth);
    __asm__ volatile("svc 0" : "+r"(a) : "r"(n), "r"(b), "r"(c), "r"(d) : "memory");
    return a;
#elif defined __powerpc__
    IN(n, "r0", number); IN(a, "r3", first); IN(b, "r4", second); IN(c, "r5", third); IN(d, "r6", fourth);
    __asm__ volatile("sc\nbns 1f\nneg %1, %1\n1:" : "+r"(n), "+r"(a), "+r"(b), "+r"(c), "+r"(d) :
                     : "r7", "r8", "r9", "r10", "r11", "r12", "cr0", "ctr", "xer", "memory");
    return a;
#elif defined __mips__
    IN(n, "$2", number); IN(a, "$4", first); IN(b, "$5", second); IN(c, "$6", third); IN(d, "$7", fourth);
    __asm__ volatile("syscall" : "+r"(n), "+r"(d) : "r"(a), "r"(b), "r"(c)
                     : "$1", "$3", "$8", "$9", "$10", "$11", "$12", "$13", "$14", "$15", "$24", "$25",
#if __mips_isa_rev < 6
                       "hi", "lo",
#endif
                       "memory");
    return d ? -n : n;
#elif defined __sparc__ && defined __arch64__
    IN(n, "g1", number); IN(a, "o0", first); IN(b, "o1", second); IN(c, "o2", third); IN(d, "o3", fourth);
    __asm__ volatile("ta 0x6d\nbcs,a %%xcc, 1f\nneg %1\n1:" : "+r"(n), "+r"(a), "+r"(b) : "r"(c), "r"(d) : "cc", "memory");
    return a;
#else
    /* Any other ISA needs this one function of its library. It gives -1 for every failure. */
    extern long syscall(long, ...);
    return syscall(number, first, second, third, fourth);
#endif
}
