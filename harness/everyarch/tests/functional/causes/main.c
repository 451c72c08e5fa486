/* Runs the function that its argument names. Each has one fault, and gives whether it came out right. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

/* Keeps the compiler from working a result out. */
#define OPAQUE __attribute__((noipa)) static

#include "faults.c"

int main(int count, char **words) {
#define TEST(name) if (!strcmp(words[1], #name)) return !name();
#include "tests.h"
    return 2;
}
