/* Each test is a function of this file, named by the first argument. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Writes `li a0, VALUE; ret`. */
__attribute__((noinline)) static void emit(volatile uint32_t *code, uint32_t value) {
    code[0] = value << 20 | 0x513;
    code[1] = 0x8067;
}

static int patch(int flushes) {
    uint32_t *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    emit(code, 1);
    __builtin___clear_cache((char *)code, (char *)(code + 2));
    int first = ((int (*)(void))code)();
    emit(code, 2);
    if (flushes) __builtin___clear_cache((char *)code, (char *)(code + 2));
    return first + ((int (*)(void))code)() != 3;
}

/* Linux flushes a page only when it first becomes executable, whether or not it is run then. */
static int commit(int times) {
    uint32_t *code = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    for (int value = 1; value <= times; value++) {
        mprotect(code, 4096, PROT_READ | PROT_WRITE);
        emit(code, value);
        mprotect(code, 4096, PROT_READ | PROT_EXEC);
    }
    return ((int (*)(void))code)() != times;
}

static _Alignas(8) char packet[16];
static char *volatile field = packet + 1;

__attribute__((noinline)) static int read_field(void) { return *(volatile int *)field; }
__attribute__((noinline)) static void write_field(void) { *(volatile int *)field = 0; }

/* Runs another test in a child that has no environment. */
static int in_child(char *program, char *test) {
    int status;
    if (fork() == 0) execle(program, program, test, NULL, (char *[]){NULL});
    return wait(&status) < 0 || status;
}

int main(int argc, char **argv) {
    const char *test = argv[argc - 1];
    if (!strcmp(test, "flushed")) return patch(1);
    if (!strcmp(test, "stale")) return patch(0);
    if (!strcmp(test, "commits_once")) return commit(1);
    if (!strcmp(test, "commits_twice")) return commit(2);
    if (!strcmp(test, "stale_child")) return in_child(argv[0], "stale");
    if (!strcmp(test, "stale_successor")) return execle(argv[0], argv[0], "stale", NULL, (char *[]){NULL});
    if (access("writes", F_OK) == 0) write_field();
    return read_field() + read_field() + read_field();
}
