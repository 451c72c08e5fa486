/* What the generated C layer is made of: the Rust functions of this folder, and the glue that only C can write.
 * The structures and the variants mirror those in the Rust files. */
#include <stdio.h>
#include <string.h>

#define SHMEM_NO_GENERICS_
#include <pshmem.h>

struct call {
    unsigned char size, align, kind, variant;
    char name[48];
};

struct party {
    shmem_team_t team;
    int is_active_set, set[3];
    long *sync;
};

struct axis {
    const shmem_team_config_t *config;
    long mask;
    shmem_team_t *team;
};

enum { UNSIGNED, SIGNED, FLOAT, COMPLEX, LONG_DOUBLE };
enum { RETURNS_FAILURE = 1, FINALIZES_AT_EXIT };
enum { ZEROED = 1 };
enum { PUTS = 1 };
enum { WAITS = 1, VECTOR = 2, ANY = 4, SOME = 8 };
enum { FIXED = 1 };
enum { AND, OR, XOR, MAX, MIN, SUM, PROD };
enum { SET = 1, TEST };

/* Plain char is signed on some targets and unsigned on others. */
#define KIND(T) \
    _Generic((T)0, float: FLOAT, double: FLOAT, long double: LONG_DOUBLE, float _Complex: COMPLEX, \
             double _Complex: COMPLEX, signed char: SIGNED, short: SIGNED, int: SIGNED, long: SIGNED, \
             long long: SIGNED, char: (char)-1 < 1 ? SIGNED : UNSIGNED, default: UNSIGNED)

/* The first three members of a call. A sized call asks for no more alignment than a 64-bit integer has. */
#define TYPED(T) sizeof(T), _Alignof(T), KIND(T)
#define SIZED(bits) (bits) / 8, (bits) / 8 < _Alignof(int64_t) ? (bits) / 8 : _Alignof(int64_t), UNSIGNED

#define TEAM(handle) &(struct party){.team = handle}
#define ACTIVE_SET &(struct party){.is_active_set = 1, .set = {PE_start, logPE_stride, PE_size}, .sync = pSync}

/* An atomic operation at the width of T, and a value of T as the bits that it takes and gives. */
#define AT_WIDTH(T, narrow, wide) __builtin_choose_expr(sizeof(T) == 4, narrow, wide)
#define ATOMIC(T, op) AT_WIDTH(T, everyarch_shmem_##op##_32, everyarch_shmem_##op##_64)
#define PUN(T) (union { T value; __typeof__(AT_WIDTH(T, (uint32_t)0, (uint64_t)0)) bits; })
#define TO_BITS(T, operand) PUN(T){.value = operand}.bits
#define FROM_BITS(T, result) PUN(T){.bits = result}.value

typedef const struct call *Call;
typedef const struct party *Party;

#define DECLARE_ATOMICS(W, bits) \
    W everyarch_shmem_fetch_##bits(const void *, int, shmem_ctx_t, Call); \
    W everyarch_shmem_set_##bits(void *, W, int, shmem_ctx_t, Call); \
    W everyarch_shmem_swap_##bits(void *, W, int, shmem_ctx_t, Call); \
    W everyarch_shmem_add_##bits(void *, W, int, shmem_ctx_t, Call); \
    W everyarch_shmem_and_##bits(void *, W, int, shmem_ctx_t, Call); \
    W everyarch_shmem_or_##bits(void *, W, int, shmem_ctx_t, Call); \
    W everyarch_shmem_xor_##bits(void *, W, int, shmem_ctx_t, Call); \
    W everyarch_shmem_compare_swap_##bits(void *, W, W, int, shmem_ctx_t, Call);
DECLARE_ATOMICS(uint32_t, 32)
DECLARE_ATOMICS(uint64_t, 64)

int everyarch_shmem_init(Call);
void everyarch_shmem_finalize(Call);
_Noreturn void everyarch_shmem_global_exit(int);
int everyarch_shmem_my_pe(shmem_team_t, Call);
int everyarch_shmem_n_pes(shmem_team_t, Call);
int everyarch_shmem_translate_pe(shmem_team_t, int, shmem_team_t, Call);
int everyarch_shmem_split_strided(shmem_team_t, int, int, int, const shmem_team_config_t *, long, shmem_team_t *, Call);
int everyarch_shmem_split_2d(shmem_team_t, int, const struct axis[2], Call);
int everyarch_shmem_get_config(shmem_team_t, long, shmem_team_config_t *, Call);
void everyarch_shmem_team_destroy(shmem_team_t, Call);
int everyarch_shmem_ctx_create(shmem_team_t, long, shmem_ctx_t *, Call);
void everyarch_shmem_ctx_destroy(shmem_ctx_t, Call);
int everyarch_shmem_ctx_get_team(shmem_ctx_t, shmem_team_t *, Call);
void *everyarch_shmem_allocate(size_t, size_t, size_t, Call);
void *everyarch_shmem_reallocate(void *, size_t, Call);
void *everyarch_shmem_ptr(shmem_team_t, const void *, int, Call);
void everyarch_shmem_put(void *, const void *, size_t, int, shmem_ctx_t, Call);
void everyarch_shmem_get(void *, const void *, size_t, int, shmem_ctx_t, Call);
void everyarch_shmem_strided(const void *, const void *, ptrdiff_t, ptrdiff_t, size_t, int, shmem_ctx_t, Call);
void everyarch_shmem_put_signal(void *, const void *, size_t, uint64_t *, uint64_t, int, int, shmem_ctx_t, Call);
uint64_t everyarch_shmem_signal_fetch(const uint64_t *, Call);
uint64_t everyarch_shmem_signal_wait(const uint64_t *, int, uint64_t, Call);
size_t everyarch_shmem_watch(const void *, size_t, size_t *, const int *, int, const void *, Call);
void everyarch_shmem_fence(void);
void everyarch_shmem_quiet(void);
int everyarch_shmem_barrier(Party, Call);
int everyarch_shmem_broadcast(void *, const void *, size_t, int, Party, Call);
int everyarch_shmem_collect(void *, const void *, size_t, Party, Call);
int everyarch_shmem_alltoall(void *, const void *, ptrdiff_t, ptrdiff_t, size_t, Party, Call);
int everyarch_shmem_reduce(void *, const void *, size_t, void (*)(int, const void *, void *, size_t), Party, Call);
int everyarch_shmem_lock(long *, Call);

/* By the rules of everyarch-reduce: NaN wins, and -0 is less than +0. */
static void fold_long_doubles(int op, const void *input, void *totals, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        long double a = ((const long double *)input)[i], *total = (long double *)totals + i;
        if (op == PROD)
            *total *= a;
        else if (op == SUM || a != a || *total != *total)
            *total += a;
        else if ((a == *total ? !__builtin_signbit(a) : a > *total) == (op == MAX))
            *total = a;
    }
}

/* The PEs share one standard output. Line buffering keeps their lines whole, and loses none when a PE is killed. */
static int thread_level = SHMEM_THREAD_MULTIPLE;

/* The library is the same at every level, but some programs insist on the one that they asked for. */
static void choose_thread_level(int requested)
{
    if (requested >= SHMEM_THREAD_SINGLE && requested <= SHMEM_THREAD_MULTIPLE)
        thread_level = requested;
}

static int initialize(Call call)
{
    int failed = everyarch_shmem_init(call);
    if (!failed && everyarch_shmem_n_pes(SHMEM_TEAM_WORLD, call) > 1) {
        static char line[BUFSIZ];
        fflush(stdout);
        setvbuf(stdout, line, _IOLBF, sizeof line);
    }
    return failed;
}
