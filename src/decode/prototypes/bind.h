/* Binding places a prototype's values by the callee's calling convention. */
#pragma once

#include "decode/prototypes/prototype.h"

/* Gives `callee` its signature and capture plans. */
void prototype_bind(const struct prototype *prototype, struct callee *callee,
                    const struct decode_options *options);
