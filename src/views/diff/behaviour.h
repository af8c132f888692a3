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

void outcomes_add(outcome_list *outcomes, const char *outcome);
const char *outcome_of_error(int error);

/* A file, a program, a variable or the like, and all that came of it in one run. */
struct subject_of_run {
    enum topic topic;
    const char *name; /* interned */
    size_t order;     /* among all, of its first mention */
    outcome_list successes, failures;
    const char *shown_as; /* in place of its name; or NULL */
    const char *value;    /* of a variable, in place of its digest; or NULL */
    unsigned unsettled;   /* connections that have begun, and are not known to have failed */
    /* Of a subject that stands for all those with one blurred name. */
    bool looks_random, is_judged;
};

/* All zeroes is an empty one. */
struct subject_table {
    struct map by_name; /* it owns them */
};

void subject_table_deinit(struct subject_table *table);
/* NULL if there is none. `name` is interned. */
struct subject_of_run *subject_find(const struct subject_table *table, enum topic topic,
                                    const char *name);
struct subject_of_run *subject_find_or_add(struct subject_table *table, enum topic topic,
                                           const char *name);

/* What a run did with a name, in whichever folder. */
enum name_use {
    NAME_MENTIONED = 1 << 0,
    NAME_MADE = 1 << 1,
    NAME_MADE_NEW = 1 << 2, /* by a call that fails if it is there already */
    NAME_REMOVED = 1 << 3,
};

/* All zeroes is an empty one. */
struct behaviour {
    struct subject_table subjects;
    /* Errors that healthy runs meet too, such as EEXIST. Their order is of the latest mention. */
    struct subject_table mishaps;
    struct map pids;
    struct map name_uses;  /* by a part of a path, interned */
    const char *directory; /* that it started in; or NULL */
};

void behaviour_deinit(struct behaviour *behaviour);

/* Each part of the path is mentioned, and the last has those uses too. */
void behaviour_note_path(struct behaviour *behaviour, const char *path, unsigned uses);
/* Bits of enum name_use. `part` is interned. */
unsigned behaviour_uses_of(const struct behaviour *behaviour, const char *part);
