/* The instructions that xtrace's own code is made of, each with one 32-bit displacement. */
#pragma once

#include "agent/layout.h"
#include "arch/code.h"

#define BLOCK(member) ((uint32_t)(offsetof(struct agent_block, member) - BLOCK_REGISTER_BIAS))

/* The bytes before the displacement, and a constant after it. */
struct form {
    uint8_t size, bytes[5], constant_size, constant;
};

static inline void form_add(struct code_writer *code, struct form form, uint64_t displacement)
{
    uint8_t bytes[INSTRUCTION_MAX_SIZE] = {0};
    memcpy(bytes, form.bytes, sizeof form.bytes);
    memcpy(bytes + form.size, &displacement, sizeof(uint32_t));
    bytes[form.size + sizeof(uint32_t)] = form.constant;
    code_add(code, bytes, form.size + sizeof(uint32_t) + form.constant_size);
}

/* Adds an instruction that has no displacement. */
#define ADD_BYTES(code, ...) \
    code_add(code, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* The code from here on uses %gs. See BLOCK_REGISTER_BIAS. */
static inline void begin_using_block(struct code_writer *code)
{
    if (code->state.is_hook)
        return;
    code->state.is_hook = true;
    form_add(code, (struct form){5, {0x65, 0x0f, 0x29, 0x04, 0x25}}, /* movaps %xmm0 */
             BLOCK(alignment_check));
}
