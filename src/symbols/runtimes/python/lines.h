/* From an instruction to its source line. The table that tells changed in 3.10 and in 3.11. */
#pragma once

#include "base/cursor.h"

/* `offset` is in bytes. Returns 0 for an instruction that the compiler gave no line. */
unsigned python_line_at(unsigned minor, struct cursor table, int32_t first_line, uint64_t offset);
