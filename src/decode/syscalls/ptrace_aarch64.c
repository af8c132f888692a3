#include "arch/layouts.h"
#include "decode/rows.h"

#ifdef __aarch64__

const struct type port_registers = {STRUCT_OF({"regs", ARRAY(HEX_LONG, 31)}, {"sp", HEX_LONG},
                                              {"pc", HEX_LONG}, {"pstate", HEX_LONG})};

const struct type port_float_registers = {
    .width = 528, STRUCT_OF({"vregs", ARRAY(HEX_BYTES(16), 32)}, {"fpsr", HEX}, {"fpcr", HEX})};

/* There is no user area. */
const struct type port_user_offset = {.width = WORD, .shown_as = VALUE_ADDRESS};

#endif
