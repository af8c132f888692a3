/*
 * The code that makes a syscall of no interest without calling the agent. It changes no flag, and
 * no register but rcx and r11, which a syscall destroys.
 */
#include "arch/agent.h"
#include "arch/x86_64/forms.h"
#include "arch/x86_64/x86_cpu.h"

#include <sys/prctl.h>

static const struct form store_eax_in_block = {4, {0x65, 0x89, 0x04, 0x25}};
static const struct form store_edx_in_block = {4, {0x65, 0x89, 0x14, 0x25}};
static const struct form store_rcx_in_block = {5, {0x65, 0x48, 0x89, 0x0c, 0x25}};
static const struct form load_rcx_from_block = {5, {0x65, 0x48, 0x8b, 0x0c, 0x25}};
static const struct form store_zero_in_block = {5, {0x65, 0x48, 0xc7, 0x04, 0x25}, 4};
static const struct form address_to_rcx = {3, {0x48, 0x8d, 0x0d}};
static const struct form address_to_r11 = {3, {0x4c, 0x8d, 0x1d}};
static const struct form allow = {4, {0x65, 0xc6, 0x04, 0x25}, 1, SYSCALL_DISPATCH_FILTER_ALLOW};
static const struct form block = {4, {0x65, 0xc6, 0x04, 0x25}, 1, SYSCALL_DISPATCH_FILTER_BLOCK};

static void land(struct code_writer *code, size_t branch_end)
{
    code->overflowed |= code->size - branch_end > INT8_MAX;
    if (!code->overflowed)
        code->bytes[branch_end - 1] = (uint8_t)(code->size - branch_end);
}

static void add_stamp(struct code_writer *code)
{
    ADD_BYTES(code, 0x49, 0x89, 0xc3); /* mov %rax, %r11 */
    ADD_BYTES(code, 0x48, 0x89, 0xd1); /* mov %rdx, %rcx */
    code->state.stack = STACK_SPILLED;
    ADD_BYTES(code, 0x0f, 0x31); /* rdtsc */
    form_add(code, store_eax_in_block, BLOCK(wait_began));
    form_add(code, store_edx_in_block, BLOCK(wait_began) + sizeof(uint32_t));
    ADD_BYTES(code, 0x4c, 0x89, 0xd8); /* mov %r11, %rax */
    ADD_BYTES(code, 0x48, 0x89, 0xca); /* mov %rcx, %rdx */
    code->state.stack = STACK_INTACT;
}

static void add_address(struct code_writer *code, struct form form, target_addr address)
{
    form_add(code, form, address - (code_here(code) + form.size + sizeof(uint32_t)));
}

/* If the engine has vanished during the call, dispatch must stay off, and the thread check in. */
static void add_farewell(struct code_writer *code, target_addr after)
{
    form_add(code, store_zero_in_block, BLOCK(gate_return));
    form_add(code, load_rcx_from_block, BLOCK(farewell));
    ADD_BYTES(code, 0xe3, 0); /* jrcxz */
    size_t if_traced = code->size;
    add_address(code, address_to_r11, after);
    ADD_BYTES(code, 0xff, 0xe1); /* jmp *%rcx */
    land(code, if_traced);
}

void x86_64_reload_spilled(const struct memory *memory UNUSED, struct registers *registers)
{
    registers->word[RAX] = registers->word[R11];
    registers->word[RDX] = registers->word[RCX];
}

void x86_64_write_bypass(struct code_writer *code, target_addr table, target_addr after,
                         target_addr resume)
{
    struct code_point before = code->state;
    begin_using_block(code);
    code->state = before;
    ADD_BYTES(code, 0x89, 0xc1);       /* mov %eax, %ecx */
    ADD_BYTES(code, 0x0f, 0xc9);       /* bswap %ecx */
    ADD_BYTES(code, 0x0f, 0xb7, 0xc9); /* movzwl %cx, %ecx */
    ADD_BYTES(code, 0xe3, 2);          /* jrcxz past the next */
    ADD_BYTES(code, 0xeb, 0);          /* jmp */
    size_t if_too_large = code->size;
    uint8_t load_table[2 + sizeof table] = {0x49, 0xbb}; /* movabs $table, %r11 */
    memcpy(load_table + 2, &table, sizeof table);
    code_add(code, load_table, sizeof load_table);
    ADD_BYTES(code, 0x0f, 0xb7, 0xc8);             /* movzwl %ax, %ecx */
    ADD_BYTES(code, 0x41, 0x0f, 0xb6, 0x0c, 0x0b); /* movzbl (%r11, %rcx), %ecx */
    ADD_BYTES(code, 0xe3, 0);                      /* jrcxz */
    size_t if_wanted = code->size;

    code->state.is_hook = true;
    add_stamp(code);
    add_address(code, address_to_rcx, after);
    form_add(code, store_rcx_in_block, BLOCK(gate_return));
    form_add(code, allow, BLOCK(dispatch_selector));
    code->state.is_hook = false;
    code->state.dispatch_is_off = true;
    ADD_BYTES(code, 0x0f, 0x05); /* syscall */
    code->state.stage = STAGE_RAN;
    code->state.original = after;
    code->state.probes_done = 0;
    code->state.is_hook = true;
    add_farewell(code, after);
    form_add(code, block, BLOCK(dispatch_selector));
    code->state.is_hook = false;
    x86_write_jump(code, resume);
    land(code, if_too_large);
    land(code, if_wanted);
    code->state = before;
}
