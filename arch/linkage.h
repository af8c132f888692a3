/*
 * How an ABI's code reaches other objects, and what else xtrace reads out of machine code without
 * running it: imported calls, IFUNC resolvers, frame sizes, errno's place and USDT operands.
 */
#pragma once

#include "arch/operand.h"
#include "base/cursor.h"

struct memory;

enum step_kind {
    STEP_OTHER,
    STEP_BRANCH,        /* to `target` */
    STEP_CALL,          /* of `target` */
    STEP_JUMP_SLOT,     /* through the word at `target` */
    STEP_CALL_SLOT,     /* likewise */
    STEP_JUMP_REGISTER, /* through `source` */
    STEP_CALL_REGISTER, /* likewise */
    STEP_CALL_POINTER,  /* through a word whose address is computed */
    STEP_RETURN,
    STEP_LOAD_SLOT,    /* `destination` = the word at `target` */
    STEP_LOAD_POINTER, /* `destination` = a word not on the stack: at any `source` + `offset` */
    STEP_ADDRESS,      /* `destination` = `target` */
    STEP_COPY,         /* `destination` = `source`, or else any `second` */
    STEP_ADD,          /* `destination` = `source` + `offset` */
    STEP_SPILL,        /* the word at `stack_base` + `offset` = `source` */
    STEP_RELOAD,       /* `destination` = a word on the stack */
    STEP_POP,          /* `destination`, then any `second`, = the words at sp + `offset` */
};

/* What one instruction does, as far as following calls goes. Registers are DWARF numbers. */
struct code_step {
    target_addr address, target;
    enum step_kind kind;
    uint8_t length;
    int8_t destination, source, second;
    int32_t offset;
    /* Of a STEP_SPILL, or a STEP_CALL_POINTER from the stack: what `offset` is counted from. */
    int8_t stack_base;
    /* If not NO_REGISTER, `target` is right only while this register holds the GOT's address. */
    int8_t got_register;
    bool is_base;        /* an address that later steps may add to: see symbols/elf/code_steps.h */
    bool is_conditional; /* a branch, load or copy that may not happen */
    bool ends_flow;      /* the next instruction is not reached from this one */
    bool loses_stack;    /* it sets the stack pointer, and not by a constant */
    int32_t stack_change;
    uint32_t written; /* a bit for each register that it changes */
    uint32_t pushed; /* and for each that it stores on the stack, where a frame may be made first */
};

/* One that does nothing. */
static inline struct code_step code_step_at(target_addr address)
{
    return (struct code_step){
        .address = address,
        .destination = NO_REGISTER,
        .source = NO_REGISTER,
        .second = NO_REGISTER,
        .stack_base = NO_REGISTER,
        .got_register = NO_REGISTER,
    };
}

/* A symbol whose address is added to a USDT operand's offset. */
struct operand_symbol {
    struct cursor name; /* a part of the operand's text, or empty */
    /* With either of these, a register of the operand supplies the rest of the address. */
    bool is_from_got;
    uint64_t mask; /* if not 0, the bits of the sum that count */
};

/* Machine code, and where it lies in a file whose GOT is at `got`. */
struct code {
    struct cursor bytes;
    target_addr address;
    target_addr got;
};

struct abi_linkage {
    /* Relocation types: a slot that only a PLT stub uses, and one that any code may. */
    uint32_t plt_relocation, got_relocation;

    unsigned instruction_alignment;
    /* The bytes that a jump or call through a slot may take; 0 if it is one instruction. */
    unsigned longest_slot_jump;

    /* Decodes the first instruction of `code` and moves past it. */
    bool (*step)(struct code *code, struct code_step *step);

    /*
     * Moves `code` one byte into the next bytes that look like a use of a slot in [low, high), and
     * says where the slot may be. It is many times faster than decoding, and misses no use, but the
     * bytes may be the middle of something else.
     */
    bool (*scan_for_slot)(struct code *code, target_addr low, target_addr high,
                          struct address_range *slots);

    /* Works out what __errno_location, at `function` in a process, adds to the thread pointer. */
    bool (*errno_offset)(struct code function, const struct memory *memory, int64_t *offset);

    /* Parses a USDT operand's assembly, the part after "SIZE@". */
    bool (*parse_operand)(const char *text, struct probe_operand *operand,
                          struct operand_symbol *symbol);
};
