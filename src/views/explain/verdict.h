/* The one thing to say first, of all that --explain has found. */
#pragma once

#include "views/explain/deadlocks.h"
#include "views/explain/explanation.h"
#include "views/processes/process_tree.h"

enum verdict_kind {
    VERDICT_IDLE,
    VERDICT_SHARE,
    VERDICT_JAM,
    VERDICT_STEP, /* the command's time was that of its children */
};

struct findings {
    struct explanation explanation;
    struct jam jam;
    const struct process_tree *processes; /* finished; empty unless there was a command */
};

bool children_set_the_time(const struct process_tree *tree);

enum verdict_kind verdict_of(const struct findings *findings);

/* Such time says less about the program than any other. */
bool activity_is_incidental(enum activity activity);

/* The largest share that says something of the program's own code; NULL if there are none. */
const struct share *leading_share(const struct explanation *explanation);

/* For programs: "deadlock", "idle", "user_cpu". */
const char *verdict_key(const struct findings *findings);

/* Each appends one sentence, escaped. The second is the verdict that the shares alone would give.
 */
void verdict_add_sentence(struct buffer *out, const struct findings *findings);
void share_add_sentence(struct buffer *out, const struct explanation *explanation);
