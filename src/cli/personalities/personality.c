#include "cli/personalities/personality.h"

const struct personality *const stand_ins[] = {
    &strace_personality, &ltrace_personality, &pstack_personality, &funccount_personality, NULL,
};

const struct personality *personality_for(const char *invoked_as)
{
    const char *slash = strrchr(invoked_as, '/');
    const char *name = slash ? slash + 1 : invoked_as;
    for (const struct personality *const *other = stand_ins; *other; other++)
        if (strcmp(name, (*other)->name) == 0)
            return *other;
    return &xtrace_personality;
}
