/* The parts of the x86_64 descriptor. */
#pragma once

#include "arch/abi.h"

extern const struct abi x86_64_abi;
extern const struct abi_agent x86_64_agent;
extern const struct abi_calling x86_64_calling;
extern const struct abi_cpu x86_64_cpu;
extern const struct abi_linkage x86_64_linkage;
extern const struct abi_unwind x86_64_unwind;
extern const char *const x86_64_syscall_names[SYSCALL_NUMBER_LIMIT];
extern const struct abi_layouts x86_64_layouts;
extern const struct abi_variant x32_variant;
