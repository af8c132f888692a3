/* What the parts of the aarch64 processor descriptor share. */
#pragma once

#include "arch/aarch64/encoding.h"
#include "arch/standby.h"

/* The words of `struct registers`, which begin with x0 to x30. */
enum {
    X0,
    X5 = 5,
    X8 = 8,
    X13 = 13,
    X14,
    X15,
    X16,
    X17,
    LINK = A64_LINK,
    SP,
    PC,
    PSTATE,
    SYSCALL_ACTIVE,
    THREAD_POINTER,
};

#define OPCODE_BRK UINT32_C(0xd4200000)
#define OPCODE_SVC UINT32_C(0xd4000001)
#define OPCODE_B UINT32_C(0x14000000)
#define OPCODE_BLR UINT32_C(0xd63f0000)

bool aarch64_fetch(pid_t tid, struct registers *registers);
bool aarch64_store(pid_t tid, const struct registers *registers);
const struct abi *aarch64_running_abi(const struct registers *registers);
void aarch64_read_vectors(pid_t tid, uint64_t *words, size_t count);
void *aarch64_save_volatile(pid_t tid);
void aarch64_restore_volatile(pid_t tid, void *saved);
bool aarch64_read_scalable(pid_t tid, uint8_t out[static STANDBY_VECTORS_SIZE]);
bool aarch64_has_shadow_stack(pid_t tid);

bool aarch64_decode(const uint8_t *bytes, size_t size, target_addr address,
                    struct instruction *instruction);
bool aarch64_relocate(struct code_writer *code, const struct instruction *instruction,
                      target_addr target);
bool aarch64_write_jump(struct code_writer *code, target_addr target);

static inline void aarch64_add(struct code_writer *code, uint32_t instruction)
{
    code_add(code, &instruction, sizeof instruction);
}

/* `b`, or with the top bit set `bl`. The distance must be within 128 MB. */
static inline uint32_t aarch64_branch(target_addr from, target_addr to)
{
    return OPCODE_B | ((uint32_t)(to - from) / A64_SIZE & 0x3ffffff);
}

/* Loads the low `size` bytes of `value` into a register, in one instruction for every two. */
void aarch64_add_constant(struct code_writer *code, unsigned number, uint64_t value, size_t size);

/* See spill.h. */
void aarch64_add_spill(struct code_writer *code);
void aarch64_add_reload(struct code_writer *code);
void aarch64_reload_spilled(const struct memory *memory, struct registers *registers);
