/* What one run did that could explain a failure: what it looked for, and how that went. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

enum topic {
    TOPIC_FILE,
    TOPIC_LIBRARY,
    TOPIC_EXEC,
    TOPIC_CONNECTION,
    TOPIC_ERROR, /* of any other syscall */
    TOPIC_ENVIRONMENT,
    TOPIC_EXIT,
};

enum {
    FIRST_PASSING_PORT = 32768 /* from here on the kernel picks them */
};

typedef VEC(const char *) outcome_list; /* interned, sorted, and each once */

struct subject_of_run {
    enum topic topic;
    const char *name; /* interned */
    size_t order;     /* among all, of its first mention */
    outcome_list successes, failures;
    const char *value;  /* to show in place of a digest, or of a blurred name; or NULL */
    unsigned unsettled; /* connections that have begun, and are not known to have failed */
};

/* All zeroes is an empty one. */
struct behaviour {
    struct map subjects; /* it owns them */
    struct map pids;
    /* Parts of paths, interned: those that it made, and those that it made as new ones. */
    struct map made, made_new;
};

void behaviour_deinit(struct behaviour *behaviour);

/* NULL if there is none. `name` is interned. */
struct subject_of_run *behaviour_find(const struct behaviour *behaviour, enum topic topic,
                                      const char *name);
struct subject_of_run *behaviour_subject(struct behaviour *behaviour, enum topic topic,
                                         const char *name);

void outcomes_add(outcome_list *outcomes, const char *outcome);
