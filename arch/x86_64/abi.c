#include "arch/i386/i386.h"
#include "arch/x86_64/x86_64.h"

#include <elf.h>
#include <linux/audit.h>

const struct abi x86_64_abi = {
    .name = "x86_64",
    .index = 0,
    .word_size = 8,
    .audit_arch = AUDIT_ARCH_X86_64,
    .elf_machine = EM_X86_64,
    .syscall_names = x86_64_syscall_names,
    .syscall_count = SYSCALL_NUMBER_LIMIT,
    .variant = &x32_variant,
    .cpu = &x86_64_cpu,
    .agent = &x86_64_agent,
    .calling = &x86_64_calling,
    .linkage = &x86_64_linkage,
    .unwind = &x86_64_unwind,
    .kernel_entry_prefix = "__x64_sys_",
    .layouts = &x86_64_layouts,
};

const struct abi *abis[ABI_MAX] = {&x86_64_abi, &i386_abi};
size_t abi_count = 2;
