#include "model/happening.h"

const char *snoop_kind_name(enum snoop_kind kind)
{
    static const char *const names[] = {"exec", "thread", "signal", "kill", "sleep"};
    return names[__builtin_ctz(kind)];
}
