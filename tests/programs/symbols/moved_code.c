/*
 * Replaces its code and that of its libraries with anonymous copies, as programs do to put them on
 * huge pages, and waits.
 */
#include "checkpoint.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

static int move_code(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (strstr(program->dlpi_name, "vdso"))
        return 0;
    uintptr_t page = (uintptr_t)getpagesize();
    for (const ElfW(Phdr) *at = program->dlpi_phdr; at < program->dlpi_phdr + program->dlpi_phnum;
         at++) {
        if (at->p_type != PT_LOAD || !(at->p_flags & PF_X))
            continue;
        uintptr_t start = (program->dlpi_addr + at->p_vaddr) & -page;
        size_t length =
            ((program->dlpi_addr + at->p_vaddr + at->p_memsz + page - 1) & -page) - start;
        void *copy = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(copy != MAP_FAILED);
        memcpy(copy, (void *)start, length);
        CHECK(mprotect(copy, length, PROT_READ | PROT_EXEC) == 0);
        CHECK(mremap(copy, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, start) == (void *)start);
    }
    return 0;
}

TRACED int serve(void)
{
    return checkpoint("ready") == 'x';
}

int main(void)
{
    dl_iterate_phdr(move_code, NULL);
    return serve() ? 2 : 0;
}
