/* Finds the best description of a function, a library call, a USDT probe or a span. */
#pragma once

#include "decode/decode.h"
#include "decode/prototypes/library.h"
#include "find/finder.h"

struct describer {
    const struct prototype_library *library; /* the user's */
    const struct decode_options *options;
    struct finder *finder;
};

/* Gives `callee` its signature and plans. One that nothing describes is shown raw. */
void describe_callee(const struct describer *describer, struct callee *callee,
                     const struct callee_origin *origin);
