#include "arch/abi.h"

#include <string.h>

const struct abi *abi_for_audit_arch(uint32_t audit_arch)
{
    for (size_t i = 0; i < abi_count; i++)
        if (abis[i]->audit_arch == audit_arch)
            return abis[i];
    return NULL;
}

const struct abi *abi_for_elf_machine(uint16_t machine)
{
    for (size_t i = 0; i < abi_count; i++)
        if (abis[i]->elf_machine == machine)
            return abis[i];
    return NULL;
}

const struct abi *abi_for_word_size(size_t word_size)
{
    for (size_t i = 0; i < abi_count; i++)
        if (abis[i]->word_size == word_size)
            return abis[i];
    return NULL;
}

const char *abi_syscall_name(const struct abi *abi, uint64_t number)
{
    return number < abi->syscall_count ? abi->syscall_names[number] : NULL;
}

int abi_syscall_number(const struct abi *abi, const char *name)
{
    for (size_t number = 0; number < abi->syscall_count; number++)
        if (abi->syscall_names[number] && strcmp(abi->syscall_names[number], name) == 0)
            return (int)number;
    return -1;
}
