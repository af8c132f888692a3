/* Looking into decoded arguments, whose shape a recording is not trusted to keep. */
#pragma once

#include "decode/value.h"

#include <string.h>

/* The first, depth first, whose name ends so; or NULL. */
static inline const struct value *value_named_like(const struct value *value, const char *ending)
{
    const char *found = value->name ? strstr(value->name, ending) : NULL;
    if (found && !found[strlen(ending)])
        return value;
    value_for_each (member, value) {
        const struct value *inner = value_named_like(member, ending);
        if (inner)
            return inner;
    }
    return NULL;
}

/* It takes NULL too, as 0. */
static inline uint64_t innermost_number(const struct value *value)
{
    while (value && value->first)
        value = value->first;
    return value ? value->number : 0;
}
