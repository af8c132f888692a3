#include "cli/personality.h"

static const struct personality *const personalities[] = {
    &strace_personality,
    &ltrace_personality,
    &pstack_personality,
};

const struct personality *personality_for(const char *invoked_as)
{
    const char *slash = strrchr(invoked_as, '/');
    const char *name = slash ? slash + 1 : invoked_as;
    for (size_t i = 0; i < COUNT_OF(personalities); i++)
        if (strcmp(name, personalities[i]->name) == 0)
            return personalities[i];
    return &xtrace_personality;
}
