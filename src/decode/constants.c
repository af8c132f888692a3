#include "decode/constants.h"

#include <strings.h>

const char *constant_name(const struct constants *constants, uint64_t value)
{
    for (size_t i = 0; i < constants->count; i++)
        if (constants->items[i].value == value && constants->items[i].name)
            return constants->items[i].name;
    return NULL;
}

const struct constant *constant_by_name(const struct constants *constants, const char *name)
{
    for (size_t i = 0; i < constants->count; i++)
        if (constants->items[i].name && !strcasecmp(constants->items[i].name, name))
            return &constants->items[i];
    return NULL;
}

static bool flag_applies(const struct flag_walk *walk, const struct constant *flag)
{
    if (flag->mask)
        return !(walk->named & flag->mask) && (walk->rest & flag->mask) == flag->value;
    if (!flag->value)
        return !walk->rest && !walk->named;
    return (walk->rest & flag->value) == flag->value;
}

const char *flag_walk_next(struct flag_walk *walk)
{
    while (walk->index < walk->constants->count) {
        const struct constant *flag = &walk->constants->items[walk->index++];
        if (flag_applies(walk, flag)) {
            walk->rest &= ~flag->value;
            walk->named |= flag->mask | flag->value;
            return flag->name;
        }
    }
    return NULL;
}
