/* The sources that run beside the engine, chosen by what the views need. */
#pragma once

#include "session/plan.h"

struct running_source {
    const struct source_type *type;
    struct source *source;
    struct needs needs; /* its own, of calls */
};

/* All zeroes is an empty one. */
typedef VEC(struct running_source) source_set;

/* Adds to `needs` the calls that the sources must see. */
bool source_set_create(source_set *set, struct source_context *context, struct needs *needs,
                       struct error *error);
void source_set_destroy(source_set *set);

/* Works out each one's calls again, for other needs of the views. */
void source_set_follow_needs(source_set *set, const struct needs *needs, bool is_machine);

void source_set_add_listeners(const source_set *set, listener_list *listeners);

/* Each source that has the hook. */
#define source_set_for_each(name, set, hook) \
    vec_for_each (running_, set)             \
        for (struct source *name = running_->source; name && name->hook; name = NULL)

/* All that a run with these options traces. It starts nothing. */
void options_traced_syscalls(const struct options *options, struct syscall_set *syscalls);
