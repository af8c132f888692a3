/*
 * How an ABI's code reaches other objects, and what else xtrace reads out of machine code without
 * running it: imported calls, IFUNC resolvers, frame sizes, errno's place and USDT operands.
 */
#pragma once

#include "base/cursor.h"

struct memory;
struct probe_operand;

enum step_kind {
    STEP_OTHER,
    STEP_BRANCH,        /* to `target` */
    STEP_CALL,          /* of `target` */
    STEP_JUMP_SLOT,     /* through the word at `target` */
    STEP_CALL_SLOT,     /* likewise */
    STEP_JUMP_REGISTER, /* through `source` */
    STEP_CALL_REGISTER, /* likewise */
    STEP_RETURN,
    STEP_LOAD_SLOT,    /* `destination` = the word at `target` */
    STEP_LOAD_POINTER, /* `destination` = some other word that is not on the stack */
    STEP_ADDRESS,      /* `destination` = `target` */
    STEP_COPY,         /* `destination` = `source` */
    STEP_POP,          /* `destination` = the word on top of the stack */
};

/* What one instruction does, as far as following calls goes. Registers are DWARF numbers. */
struct code_step {
    target_addr address, target;
    enum step_kind kind;
    uint8_t length;
    int8_t destination, source;
    /* If not NO_REGISTER, `target` is right only while this register holds the GOT's address. */
    int8_t got_register;
    bool is_conditional; /* a branch, load or copy that may not happen */
    bool ends_flow;      /* the next instruction is not reached from this one */
    bool loses_stack;    /* it sets the stack pointer, and not by a constant */
    int32_t stack_change;
    uint32_t written; /* a bit for each register that it changes */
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

    /* Decodes the first instruction of `code` and moves past it. */
    bool (*step)(struct code *code, struct code_step *step);

    /*
     * Moves `code` just past the next bytes that look like a use of a slot in [low, high), and
     * gives the slot. It is many times faster than decoding, and misses no use, but the bytes may
     * be the middle of something else.
     */
    bool (*scan_for_slot)(struct code *code, target_addr low, target_addr high, target_addr *slot);

    /* Works out what __errno_location, at `function` in a process, adds to the thread pointer. */
    bool (*errno_offset)(struct code function, const struct memory *memory, int64_t *offset);

    /*
     * Parses a USDT operand's assembly, the part after "SIZE@". If it is relative to a symbol, the
     * name is left in `symbol`, as a part of `text`, with any suffix such as @GOTOFF.
     */
    bool (*parse_operand)(const char *text, struct probe_operand *operand, struct cursor *symbol);
};
