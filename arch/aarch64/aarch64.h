/* The parts of the aarch64 descriptor. */
#pragma once

#include "arch/abi.h"

extern const struct abi aarch64_abi;
extern const struct abi_agent aarch64_agent;
extern const struct abi_calling aarch64_calling;
extern const struct abi_cpu aarch64_cpu;
extern const struct abi_layouts aarch64_layouts;
extern const struct abi_linkage aarch64_linkage;
extern const struct abi_syscall_sites aarch64_syscall_sites;
extern const struct abi_unwind aarch64_unwind;
extern const char *const aarch64_syscall_names[SYSCALL_NUMBER_LIMIT];
