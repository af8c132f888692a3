#include "arch/aarch64/aarch64.h"

#include <elf.h>
#include <linux/audit.h>

const struct abi aarch64_abi = {
    .name = "aarch64",
    .index = 0,
    .word_size = 8,
    .audit_arch = AUDIT_ARCH_AARCH64,
    .elf_machine = EM_AARCH64,
    .syscall_names = aarch64_syscall_names,
    .syscall_count = SYSCALL_NUMBER_LIMIT,
    .kernel_entry_prefix = "__arm64_sys_",
    .layouts = &aarch64_layouts,
    .calling = &aarch64_calling,
    .linkage = &aarch64_linkage,
    .unwind = &aarch64_unwind,
    .cpu = &aarch64_cpu,
    .agent = &aarch64_agent,
};

const struct abi *abis[ABI_MAX] = {&aarch64_abi};
size_t abi_count = 1;
