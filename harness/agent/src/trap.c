/* Preloaded into a test that died of SIGILL, to say where. It appends one record to the side file, and lets the
 * signal take its course. The harness turns the file and the address into a function's name. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static const char *records;

static int report(struct dl_phdr_info *object, size_t size, void *address) {
    (void)size;
    ElfW(Addr) offset = (ElfW(Addr))address - object->dlpi_addr;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) {
            int file = open(records, O_WRONLY | O_CREAT | O_APPEND, 0600);
            dprintf(file, "trap\t%llx\t%s\n", (unsigned long long)offset, object->dlpi_name);
            return 1;
        }
    }
    return 0;
}

static void on_illegal_instruction(int signal, siginfo_t *info, void *context) {
    (void)context;
    dl_iterate_phdr(report, info->si_addr);
    raise(signal);
}

__attribute__((constructor)) static void install(void) {
    records = getenv("EVERYARCH_RECORDS");
    unsetenv("LD_PRELOAD");
    struct sigaction action = {.sa_sigaction = on_illegal_instruction, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    if (records)
        sigaction(SIGILL, &action, NULL);
}
