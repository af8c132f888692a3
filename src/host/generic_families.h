/* The families of generic netlink, which the kernel numbers as their modules load. */
#pragma once

#include "base/types.h"

/* NULL if there is none. The name lasts until exit. */
const char *generic_family_name(uint16_t number);
