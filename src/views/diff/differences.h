/* What two runs did differently, with the likeliest causes of a failure first. */
#pragma once

#include "views/diff/behaviour.h"

enum side {
    SIDE_A,
    SIDE_B,
    SIDES,
};

enum rank {
    RANK_CONFLICT, /* both tried it, or one met an error that is no mere absence */
    RANK_SETTING,
    RANK_ENDING,
    RANK_ONLY_ONE,
    RANK_ONLY_SOUGHT,
};

/* Its strings are interned. */
struct difference {
    enum rank rank;
    enum topic topic;
    size_t order;
    const char *name;
    const char *outcomes[SIDES]; /* NULL if that run has no such subject */
};

typedef VEC(struct difference) difference_list;

/* The caller deinits the list. */
difference_list differences_find(const struct behaviour behaviours[SIDES]);
