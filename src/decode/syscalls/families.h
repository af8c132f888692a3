/* The families of syscalls. Each is a file in this folder that defines NAME_syscalls. */
#pragma once

#include "decode/rows.h"

#define FAMILY(name) extern const struct syscall_row name##_syscalls[];
#include "decode/syscalls/families.def"
#undef FAMILY
