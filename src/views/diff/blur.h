/*
 * Two runs of one program use other pids, times, ports and temporary names. Blurring a name takes
 * those out, so that it is equal to its like in the other run.
 */
#pragma once

#include "views/diff/behaviour.h"

/* Each blurs what those before it do. */
enum blur {
    BLUR_OWN,     /* the run's pids, the temporary names that it made, and numbers in the others */
    BLUR_NUMBERS, /* long numbers, ports that the kernel picks, and the directory it started in */
    BLUR_WORDS,   /* any long word that the other run does not have */
};

struct blurred_name {
    const char *text; /* interned */
    /* Under BLUR_WORDS: one of them seems to be by chance. Otherwise equal texts mean little. */
    bool looks_random;
};

struct blurred_name blur_name(const struct behaviour *own, const struct behaviour *other,
                              const char *name, enum blur blur);
