/* For the pages that list stacks: a row for each, which opens to show its frames. */
#pragma once

#include "watch/page.h"

struct stack_query {
    const struct path_tree *tree;
    const unsigned *metrics;       /* one for each figure of the page */
    const struct path_frame *leaf; /* only the paths that end in it; or NULL for all */
    bool hides_leaf;               /* the page's title says it */
    bool is_sampled;               /* stacks of the same functions are one row */
};

/* It adds the first metric to the headline too. */
void stack_rows_fill(struct page *page, const struct stack_query *query);
