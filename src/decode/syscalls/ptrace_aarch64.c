#include "arch/layouts.h"
#include "decode/rows.h"

#ifdef __aarch64__

const struct type port_registers = {STRUCT_OF({"regs", ARRAY(HEX_LONG, 31)}, {"sp", HEX_LONG},
                                              {"pc", HEX_LONG}, {"pstate", HEX_LONG})};

/* There is no user area. */
const struct type port_user_offset = {.width = WORD, .shown_as = VALUE_ADDRESS};

#endif
