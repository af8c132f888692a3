/* The ways to decode that only the port needs. x86_cpu.h has the usual ones. */
#pragma once

#include "arch/x86_64/x86_cpu.h"

#include <Zydis/Zydis.h>

/* A minimal decoding is faster, and has the length, the mnemonic and the raw fields. */
bool x86_decode_raw(bool is_64, bool is_minimal, const uint8_t *bytes, size_t size,
                    ZydisDecodedInstruction *raw);

/* Always by Zydis. */
bool x86_decode_any(bool is_64, const uint8_t *bytes, size_t size, target_addr address,
                    struct instruction *instruction);
