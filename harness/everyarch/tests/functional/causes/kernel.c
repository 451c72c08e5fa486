static void *reserve(uint64_t size) { return mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); }

static int asks_to_be_traced(void) { return ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0; }
static int reads_its_seccomp_mode(void) { return prctl(PR_GET_SECCOMP) >= 0; }

static int guards_its_second_page(void) { return mprotect((char *)reserve(1 << 20) + 4096, 4096, PROT_READ) == 0; }
static int maps_past_a_header(void) {
    int file = fileno(tmpfile());
    return ftruncate(file, 1 << 20) == 0 && mmap(NULL, 4096, PROT_READ, MAP_SHARED, file, 4096) != MAP_FAILED;
}

static int pointer_fits_47_bits(void) { return (uint64_t)(uintptr_t)reserve(1 << 20) >> 47 == 0; }
static int arena_of_512_gib(void) { return sizeof(void *) < 8 || reserve(512ull << 30) != MAP_FAILED; }

static _Alignas(16) char packet[32];
OPAQUE uint64_t word_at(const void *place) { return *(const uint64_t *)place; }
static int reads_a_packed_field(void) { return word_at(packet + 2) == 0; }
OPAQUE void stamp(void *place, uint64_t time) { *(uint64_t *)place = time; }
static int writes_a_packed_field(void) { stamp(packet + 1, 7); return 1; }

static int asks_git(void) { return system("git --version") == 0; }
static int reads_a_file_of_the_host(void) {
    FILE *file = fopen("/usr/include/stdio.h", "r");
    if (!file)
        perror("stdio.h");
    return file != NULL;
}
