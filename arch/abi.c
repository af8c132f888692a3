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

struct variant_call abi_variant_call(const struct abi *abi, uint64_t number)
{
    if (!abi_is_variant(abi, number) || number - abi->variant->mark >= abi->variant->count)
        return (struct variant_call){0};
    return abi->variant->call_at(number - abi->variant->mark);
}

const char *abi_mode_name(const struct abi *abi, uint64_t number)
{
    if (abi_is_variant(abi, number))
        return abi->variant->name;
    return abi->word_size == sizeof(uint32_t) ? "32 bit" : "64 bit";
}

int abi_syscall_number(const struct abi *abi, const char *name)
{
    for (size_t number = 0; number < abi->syscall_count; number++)
        if (abi->syscall_names[number] && strcmp(abi->syscall_names[number], name) == 0)
            return (int)number;
    return -1;
}
