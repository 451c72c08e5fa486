/* Preloaded into a second run of a test that failed, to say more about it. It appends records to the side file: the
 * code, the address and the place of a SIGILL or SIGBUS, and each program or file that was looked for in vain.
 * It changes nothing else, and lets a signal take its course. */

/* With these, the headers would rename the functions that this file stands in for. */
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The C library's own function of this name. */
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static const char *records;

static void record(const char *format, ...) {
    int error = errno, file = records ? openat(AT_FDCWD, records, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
    if (file >= 0) {
        va_list values;
        va_start(values, format);
        vdprintf(file, format, values);
        va_end(values);
        close(file);
    }
    errno = error;
}

static int record_place(struct dl_phdr_info *object, size_t size, void *address) {
    (void)size;
    ElfW(Addr) offset = (ElfW(Addr))address - object->dlpi_addr;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) {
            record("trap\t%llx\t%s\n", (unsigned long long)offset, object->dlpi_name);
            return 1;
        }
    }
    return 0;
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    (void)context;
    record("signal\t%d\t%lx\n", info->si_code, (unsigned long)info->si_addr);
    /* The address of a SIGBUS is that of the data. */
    if (signal == SIGILL)
        dl_iterate_phdr(record_place, info->si_addr);
    raise(signal);
}

__attribute__((constructor)) static void install(void) {
    const char *path = getenv("EVERYARCH_RECORDS");
    records = path ? strdup(path) : NULL;
    unsetenv("LD_PRELOAD");
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    if (records) {
        sigaction(SIGILL, &action, NULL);
        sigaction(SIGBUS, &action, NULL);
    }
}

static void note_missing(int error, const char *kind, const char *name) {
    if (error == ENOENT && !strpbrk(name, "\t\n\\"))
        record("%s\t%s\n", kind, name);
}

#define SPAWN(name) \
    int name(pid_t *id, const char *program, const posix_spawn_file_actions_t *actions, \
             const posix_spawnattr_t *attributes, char *const arguments[], char *const variables[]) { \
        int error = REAL(name)(id, program, actions, attributes, arguments, variables); \
        note_missing(error, "no-program", program); \
        return error; \
    }

#define EXEC(name) \
    int name(const char *program, char *const arguments[]) { \
        REAL(name)(program, arguments); \
        note_missing(errno, "no-program", program); \
        return -1; \
    }

/* The mode is there only with the flags that make a file. */
#define OPEN(name) \
    int name(const char *path, int flags, ...) { \
        va_list rest; \
        va_start(rest, flags); \
        int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0; \
        va_end(rest); \
        int file = REAL(name)(path, flags, mode); \
        note_missing(file < 0 ? errno : 0, "no-file", path); \
        return file; \
    }

#define FOPEN(name) \
    FILE *name(const char *path, const char *mode) { \
        FILE *file = REAL(name)(path, mode); \
        note_missing(file ? 0 : errno, "no-file", path); \
        return file; \
    }

SPAWN(posix_spawn)
SPAWN(posix_spawnp)
EXEC(execv)
EXEC(execvp)
OPEN(open)
FOPEN(fopen)
#ifdef __GLIBC__
OPEN(open64)
FOPEN(fopen64)
#endif
