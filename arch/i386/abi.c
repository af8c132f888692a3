#include "arch/i386/i386.h"

#include <elf.h>
#include <linux/audit.h>

const struct abi i386_abi = {
    .name = "i386",
    .index = 1,
    .word_size = 4,
    .audit_arch = AUDIT_ARCH_I386,
    .elf_machine = EM_386,
    .syscall_names = i386_syscall_names,
    .syscall_count = SYSCALL_NUMBER_LIMIT,
    .subcalls = &i386_subcalls,
    .cpu = &i386_cpu,
    .calling = &i386_calling,
    .linkage = &i386_linkage,
    .unwind = &i386_unwind,
    .layouts = &i386_layouts,
};
