#include "views/diff/behaviour.h"

#include "base/intern.h"

enum {
    OUTCOME_LIMIT = 16
};

void behaviour_deinit(struct behaviour *behaviour)
{
    map_for_each (entry, &behaviour->subjects) {
        struct subject_of_run *subject = entry->value;
        vec_deinit(&subject->successes);
        vec_deinit(&subject->failures);
    }
    map_deinit_and_free(&behaviour->subjects);
    map_deinit(&behaviour->pids);
    map_deinit(&behaviour->made);
    map_deinit(&behaviour->made_new);
}

static uint64_t key_of(enum topic topic, const char *name)
{
    return (uint64_t)(uintptr_t)name << 3 | topic;
}

struct subject_of_run *behaviour_find(const struct behaviour *behaviour, enum topic topic,
                                      const char *name)
{
    return map_get(&behaviour->subjects, key_of(topic, name));
}

struct subject_of_run *behaviour_subject(struct behaviour *behaviour, enum topic topic,
                                         const char *name)
{
    name = intern(name);
    struct subject_of_run *subject = behaviour_find(behaviour, topic, name);
    if (!subject) {
        subject = NEW(struct subject_of_run);
        *subject = (struct subject_of_run){topic, name, behaviour->subjects.count};
        map_put(&behaviour->subjects, key_of(topic, name), subject);
    }
    return subject;
}

/* It keeps the first in sorted order, so that the order of threads does not show. */
void outcomes_add(outcome_list *outcomes, const char *outcome)
{
    size_t at = 0;
    while (at < outcomes->count && strcmp(outcomes->items[at], outcome) < 0)
        at++;
    if (at < outcomes->count && strcmp(outcomes->items[at], outcome) == 0)
        return;
    vec_push(outcomes, NULL);
    memmove(outcomes->items + at + 1, outcomes->items + at,
            (outcomes->count - at - 1) * sizeof outcome);
    outcomes->items[at] = intern(outcome);
    outcomes->count = min_u64(outcomes->count, OUTCOME_LIMIT);
}
