/* The parts of the i386 descriptor. */
#pragma once

#include "arch/abi.h"

extern const struct abi i386_abi;
extern const struct abi_calling i386_calling;
extern const struct abi_cpu i386_cpu;
extern const struct abi_linkage i386_linkage;
extern const struct abi_subcalls i386_subcalls;
extern const struct abi_unwind i386_unwind;
extern const char *const i386_syscall_names[SYSCALL_NUMBER_LIMIT];
extern const struct abi_layouts i386_layouts;
