/* A probe point: an instruction in an object file, and what reaching it means. */
#pragma once

#include "arch/operand.h"
#include "model/call.h"

struct module;

enum {
    PROBE_OPERAND_LIMIT = 6
};

enum probe_form {
    /* A function's first instruction, a PLT stub, or a jump through the GOT: the call is made. */
    PROBE_AT_ENTRY,
    /* A call instruction, through the GOT or through a register loaded from it. */
    PROBE_AT_CALL,
    /* A USDT probe; and one that opens or closes the span that `callee` names. */
    PROBE_INSTANT,
    PROBE_SPAN_START,
    PROBE_SPAN_END,
};

static inline bool probe_form_suits(enum probe_form form, const struct callee *callee)
{
    if (form == PROBE_SPAN_START || form == PROBE_SPAN_END)
        return callee->kind == CALL_SPAN;
    return form == PROBE_INSTANT ? callee->kind == CALL_USDT : callee_is_function(callee);
}

static inline bool probe_form_is_call(enum probe_form form)
{
    return form == PROBE_AT_ENTRY || form == PROBE_AT_CALL;
}

/* Addresses are the file's own: add the module's bias. */
struct probe_point {
    target_addr address;
    const struct callee *callee;
    enum probe_form form;
    /* If not 0, the point counts only while DWARF register `guard_register` equals this slot. */
    target_addr guard_slot;
    int8_t guard_register;
    /* A 16-bit counter to raise while the point is armed, or 0. */
    target_addr semaphore;
    /* These become the call's integer words. */
    const struct probe_operand *operands;
    uint8_t operand_count; /* at most PROBE_OPERAND_LIMIT */
};

/* Says where to probe. The engine asks once for each module that a process maps. */
struct probe_source {
    /* The points outlast the engine. Several may share an address, outermost call first. */
    const struct probe_point *(*points_in)(struct probe_source *self, const struct module *module,
                                           size_t *count);
};
