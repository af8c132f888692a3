/* A signature binds a callee to its type and to the options that its calls are decoded with. */
#pragma once

#include "decode/decode.h"
#include "decode/type.h"

/* How a function's result says that it failed. */
struct failure {
    enum {
        FAILS_NEVER,
        FAILS_WITH_ERRNO, /* the result is `value`, and errno says why */
        FAILS_SILENTLY,   /* the result is `value`, and errno may be left over from before */
        FAILS_WITH_CODE,  /* the result is an errno */
    } kind;
    int64_t value;
    uint8_t size; /* of the result */
};

struct signature {
    const struct type *call;         /* a TYPE_CALL */
    const struct type *planned_call; /* if not NULL, plans follow this one instead */
    const struct abi *layout;        /* of its structs, if not the callee's ABI */
    struct decode_options options;
    struct source result_at; /* by default the first result register */
    struct failure failure;
};

/*
 * Gives `callee` a copy of `signature`, and the capture plans that follow from it, each with
 * `capture_flags`. This is how library functions are described too.
 */
void signature_attach(struct callee *callee, const struct signature *signature,
                      unsigned capture_flags);

/* The callee's TYPE_CALL. One that has no signature shows its words in hexadecimal. */
const struct type *call_type(const struct callee *callee);

/* A syscall whose first `count` arguments are shown in hexadecimal. */
const struct type *raw_syscall(size_t count);

/* One typed row. A family is an array of them that ends with an empty one. */
struct syscall_row {
    const char *names; /* separated by spaces */
    unsigned classes;  /* enum syscall_class */
    const struct type *call;
};

/* NULL if no family has the syscall. */
const struct syscall_row *syscall_row(const struct abi *abi, uint64_t number);
