/* What x86-64 and i386 share. An x86-64 tracer sees the same registers for both. */
#pragma once

#include "arch/agent.h"
#include "arch/cpu.h"

#include <sys/reg.h>

enum {
    X86_BREAKPOINT = 0xcc,
    X86_JUMP = 0xe9,
    X86_JUMP_SIZE = 5,
    X86_DETOUR_REACH = 3 << 29, /* leaves a quarter of a 32-bit distance for the module */
};

extern const uint8_t x86_breakpoint[1];

bool x86_fetch(pid_t tid, struct registers *registers);
bool x86_store(pid_t tid, const struct registers *registers);
const struct abi *x86_running_abi(const struct registers *registers);
bool x86_has_shadow_stack(pid_t tid);
bool x86_return_address(const struct registers *registers, const struct memory *memory,
                        target_addr *address);

bool x86_64_decode(const uint8_t *bytes, size_t size, target_addr address,
                   struct instruction *instruction);
bool i386_decode(const uint8_t *bytes, size_t size, target_addr address,
                 struct instruction *instruction);
/* Whether this code sets all the status flags before it could read any. */
bool x86_64_flags_are_dead(const uint8_t *bytes, size_t size);
bool x86_64_relocate(struct code_writer *code, const struct instruction *instruction,
                     target_addr target);
bool i386_relocate(struct code_writer *code, const struct instruction *instruction,
                   target_addr target);
bool x86_write_jump(struct code_writer *code, target_addr target);

/* The members of struct abi_cpu that are the same for both. */
#define X86_CPU_MEMBERS                                                                           \
    .fetch = x86_fetch, .store = x86_store, .running_abi = x86_running_abi, .pc = RIP, .sp = RSP, \
    .syscall_number = RAX, .syscall_active = ORIG_RAX, .syscall_result = RAX,                     \
    .return_address = x86_return_address, .breakpoint = x86_breakpoint,                           \
    .breakpoint_size = sizeof x86_breakpoint, .breakpoint_advance = sizeof x86_breakpoint,        \
    .write_jump = x86_write_jump, .detour_reach = X86_DETOUR_REACH,                               \
    .has_shadow_stack = x86_has_shadow_stack

/* Adds an instruction made of `opcode` and a 32-bit operand. */
void x86_add_with_operand(struct code_writer *code, const uint8_t *opcode, size_t opcode_size,
                          uint32_t operand);

void x86_64_write_wrapper(struct code_writer *code, const struct wrapper *wrapper);
target_addr x86_64_slot_of_stub(const struct instruction *jump);
int64_t x86_64_index_of_stub(const uint8_t lead[static STUB_LEAD_SIZE]);

void x86_64_write_bypass(struct code_writer *code, target_addr table, target_addr after,
                         target_addr resume);
void x86_64_reload_spilled(const struct memory *memory, struct registers *registers);
