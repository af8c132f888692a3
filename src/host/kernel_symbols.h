/* The names of the kernel's functions, from /proc/kallsyms. They last until exit. */
#pragma once

#include "base/types.h"

/* This takes tens of milliseconds, so do it before there are samples to keep up with. */
void kernel_symbols_read(void);

/* NULL if there is none, or the kernel hides its addresses from this user. */
const char *kernel_function_at(target_addr address);
/* The same, and where that function starts. */
const char *kernel_function_around(target_addr address, target_addr *start);
/* It may have several names. They count from 0, and past the last there is NULL. */
const char *kernel_function_alias(target_addr address, size_t index);
