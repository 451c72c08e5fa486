/* Work for each checker on riscv64, named by the first argument. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { COUNT = 1 << 16 };

static int compare(const void *a, const void *b) {
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

/* Sorts random numbers, which is mostly loads and stores. */
static int sort(unsigned seed) {
    int *numbers = malloc(COUNT * sizeof *numbers);
    for (int at = 0; at < COUNT; at++) numbers[at] = rand_r(&seed);
    qsort(numbers, COUNT, sizeof *numbers, compare);
    int is_wrong = numbers[0] > numbers[COUNT - 1];
    free(numbers);
    return is_wrong;
}

/* Has writable code, so that every store is watched, and rewrites it between sorts. */
static int generates(void) {
    uint32_t *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int wrong = 0;
    for (int round = 0; round < 2000; round++) {
        code[0] = round << 20 | 0x513;
        code[1] = 0x8067;
        __builtin___clear_cache((char *)code, (char *)(code + 2));
        wrong += ((int (*)(void))code)() != round;
        if (round % 50 == 0) wrong += sort(round);
    }
    return wrong;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long total;

static void *work(void *unused) {
    for (int round = 0; round < 8; round++) {
        long wrong = sort(round);
        for (int step = 0; step < 20000; step++) {
            pthread_mutex_lock(&lock);
            total += 1 + wrong;
            pthread_mutex_unlock(&lock);
        }
    }
    return unused;
}

/* Two threads sort, and take one lock in between. */
static int shares(void) {
    pthread_t other;
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    pthread_join(other, NULL);
    return total != 2 * 8 * 20000;
}

int main(int argc, char **argv) {
    if (!strcmp(argv[argc - 1], "generates")) return generates();
    if (!strcmp(argv[argc - 1], "shares")) return shares();
    int wrong = 0;
    for (int round = 0; round < 40; round++) wrong += sort(round);
    return wrong;
}
