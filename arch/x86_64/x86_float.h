/* The 80-bit long double that both x86 ABIs use. */
#pragma once

#include "arch/calling.h"

#include <string.h>

/* The descriptors of x86 are only built on x86, so the compiler can do the conversion. */
static inline double x87_to_double(const uint8_t *bytes)
{
    long double number = 0;
    memcpy(&number, bytes, 10);
    return (double)number;
}
