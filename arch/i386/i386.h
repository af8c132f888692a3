/* The parts of the i386 descriptor. */
#pragma once

#include "arch/abi.h"

extern const struct abi i386_abi;
extern const char *const i386_syscall_names[SYSCALL_NUMBER_LIMIT];
