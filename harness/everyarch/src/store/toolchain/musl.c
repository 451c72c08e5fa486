/* What a libgcc that was built for glibc asks of it, and musl lacks. */
#define _GNU_SOURCE
#include <link.h>
#include <stdint.h>
#include <sys/auxv.h>

#define PRIVATE __attribute__((visibility("hidden"), weak))

/* The start of glibc's `struct dl_find_object`, which is all that the unwinder reads. Arm's has a table of its own. */
struct found {
    unsigned long long flags;
    void *start, *end, *link_map, *eh_frame_header;
#ifdef __i386__
    void *data_base; /* Only old compilers' frames are relative to it. */
#endif
};

struct search {
    uintptr_t address;
    struct found *found;
};

static int visit(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    struct search *search = data;
    struct found found = {0};
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            found.eh_frame_header = (void *)start;
        if (segment->p_type == PT_LOAD && search->address - start < segment->p_memsz) {
            found.start = (void *)start;
            found.end = (void *)(start + segment->p_memsz);
        }
    }
    *search->found = found;
    return found.end != 0;
}

PRIVATE int _dl_find_object(void *address, struct found *found) {
    return dl_iterate_phdr(visit, &(struct search){(uintptr_t)address, found}) ? 0 : -1;
}

PRIVATE unsigned long __getauxval(unsigned long key) { return getauxval(key); }
