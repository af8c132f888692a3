/* One copy of each distinct string, kept until exit. Equal strings have equal addresses. */
#pragma once

#include "base/types.h"

const char *intern(const char *text);
const char *intern_bytes(const char *text, size_t length);
