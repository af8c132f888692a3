#include "views/diff/behaviour.h"

#include "base/intern.h"
#include "decode/names.h"

enum {
    OUTCOME_LIMIT = 16
};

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

const char *outcome_of_error(int error)
{
    return errno_name(error) ? errno_name(error) : "an unknown error";
}

void subject_table_deinit(struct subject_table *table)
{
    map_for_each (entry, &table->by_name) {
        struct subject_of_run *subject = entry->value;
        vec_deinit(&subject->successes);
        vec_deinit(&subject->failures);
    }
    map_deinit_and_free(&table->by_name);
}

static uint64_t key_of(enum topic topic, const char *name)
{
    return (uint64_t)(uintptr_t)name << 3 | topic;
}

struct subject_of_run *subject_find(const struct subject_table *table, enum topic topic,
                                    const char *name)
{
    return map_get(&table->by_name, key_of(topic, name));
}

struct subject_of_run *subject_find_or_add(struct subject_table *table, enum topic topic,
                                           const char *name)
{
    name = intern(name);
    struct subject_of_run *subject = subject_find(table, topic, name);
    if (!subject) {
        subject = NEW(struct subject_of_run);
        *subject = (struct subject_of_run){topic, name, table->by_name.count};
        map_put(&table->by_name, key_of(topic, name), subject);
    }
    return subject;
}

void behaviour_deinit(struct behaviour *behaviour)
{
    subject_table_deinit(&behaviour->subjects);
    subject_table_deinit(&behaviour->mishaps);
    map_deinit(&behaviour->pids);
    map_deinit_and_free(&behaviour->name_uses);
}

void behaviour_note_path(struct behaviour *behaviour, const char *path, unsigned uses)
{
    while (*(path += strspn(path, "/"))) {
        size_t length = strcspn(path, "/");
        uint64_t part = (uintptr_t)intern_bytes(path, length);
        unsigned *known = map_get(&behaviour->name_uses, part);
        if (!known)
            map_put(&behaviour->name_uses, part, known = NEW(unsigned));
        path += length;
        *known |= NAME_MENTIONED | (path[strspn(path, "/")] ? 0 : uses);
    }
}

unsigned behaviour_uses_of(const struct behaviour *behaviour, const char *part)
{
    const unsigned *known = map_get(&behaviour->name_uses, (uintptr_t)part);
    return known ? *known : 0;
}
