/*
 * Subjects are paired by name. Those that are left are gathered into groups by their blurred names,
 * and the groups are paired, which leaves nothing of two runs that are alike.
 */
#include "views/diff/differences.h"

#include "base/buffer.h"
#include "base/intern.h"
#include "views/diff/blur.h"

enum {
    GROUPINGS = 2,
    MISHAPS_SHOWN = 3,
};

struct pairing {
    const struct behaviour *behaviours;
    struct subject_table groups[GROUPINGS][SIDES];
    difference_list differences;
};

static bool is_absence(const char *failure)
{
    return strcmp(failure, "ENOENT") == 0 || strcmp(failure, "ENOTDIR") == 0;
}

static bool has_succeeded(const struct subject_of_run *subject)
{
    return subject->successes.count || subject->unsettled;
}

static bool has_error(const struct subject_of_run *subject)
{
    vec_for_each (failure, &subject->failures)
        if (!is_absence(*failure))
            return true;
    return false;
}

static struct blurred_name blur_on(const struct pairing *pairing, enum side side, const char *name,
                                   enum blur blur)
{
    return blur_name(&pairing->behaviours[side], &pairing->behaviours[!side], name, blur);
}

/* The path of a program; or that of a library, and then its size, which is no pid. */
static void add_blurred_success(outcome_list *outcomes, const struct pairing *pairing,
                                enum side side, const char *success)
{
    const char *size = strstr(success, " bytes)") ? strrchr(success, '(') : NULL;
    AUTO_FREE char *path =
        size && size > success ? xstrndup(success, (size_t)(size - success - 1)) : xstrdup(success);
    AUTO_FREE char *text =
        xasprintf("%s %s", blur_on(pairing, side, path, BLUR_OWN).text, size ? size : "");
    outcomes_add(outcomes, text);
}

/*
 * A search that ends well, or a connection that is tried until it is made, has succeeded. With a
 * `pairing`, paths are blurred.
 */
static const char *outcome_of(const struct subject_of_run *subject, const struct pairing *pairing,
                              enum side side)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    outcome_list all = {0};
    vec_for_each (success, &subject->successes) {
        if (pairing && (subject->topic == TOPIC_LIBRARY || subject->topic == TOPIC_EXEC))
            add_blurred_success(&all, pairing, side, *success);
        else
            outcomes_add(&all, *success);
    }
    if (subject->unsettled)
        outcomes_add(&all, "ok");
    vec_for_each (failure, &subject->failures)
        if (!has_succeeded(subject) ||
            !(is_absence(*failure) || subject->topic == TOPIC_CONNECTION))
            outcomes_add(&all, *failure);
    vec_for_each (outcome, &all)
        buffer_printf(&text, "%s%s", text.length ? ", " : "", *outcome);
    vec_deinit(&all);
    return intern(buffer_text(&text));
}

static bool are_alike(const struct pairing *pairing, const struct subject_of_run *a,
                      const struct subject_of_run *b)
{
    return outcome_of(a, NULL, SIDE_A) == outcome_of(b, NULL, SIDE_B) ||
           outcome_of(a, pairing, SIDE_A) == outcome_of(b, pairing, SIDE_B);
}

static enum rank rank_of(const struct subject_of_run *either, bool is_in_both)
{
    if (either->topic == TOPIC_ENVIRONMENT)
        return RANK_SETTING;
    if (either->topic == TOPIC_EXIT)
        return RANK_ENDING;
    if (is_in_both || has_error(either))
        return RANK_CONFLICT;
    return has_succeeded(either) ? RANK_ONLY_ONE : RANK_ONLY_SOUGHT;
}

static const char *shown_name(const struct subject_of_run *subject)
{
    return subject->shown_as ? subject->shown_as : subject->name;
}

static const char *shown_outcome(const struct subject_of_run *subject, const char *name_of_row)
{
    if (!subject)
        return NULL;
    const char *outcome = subject->value ? subject->value : outcome_of(subject, NULL, SIDE_A);
    if (shown_name(subject) == name_of_row)
        return outcome;
    AUTO_FREE char *text = xasprintf("%s (%s)", outcome, shown_name(subject));
    return intern(text);
}

/* `other` is its like in the other run, or NULL. */
static void judge(struct pairing *pairing, enum side side, const struct subject_of_run *own,
                  const struct subject_of_run *other)
{
    const struct subject_of_run *a = side == SIDE_A ? own : other,
                                *b = side == SIDE_A ? other : own;
    const struct subject_of_run *either = b ? b : own;
    /* That a program ran in only one is told as its exec. */
    if (other ? are_alike(pairing, a, b) : own->topic == TOPIC_EXIT && !own->failures.count)
        return;
    const char *name = shown_name(either);
    struct difference difference = {rank_of(either, other),
                                    either->topic,
                                    either->order,
                                    name,
                                    {shown_outcome(a, name), shown_outcome(b, name)}};
    /* What the second run last looked for is the likeliest to have stopped it. */
    if (difference.rank == RANK_ONLY_SOUGHT)
        difference.order = b ? SIZE_MAX / 2 - b->order : SIZE_MAX / 2 + either->order;
    vec_push(&pairing->differences, difference);
}

/* Another build of a program or a library is a difference, however like a time its name is. */
static struct blurred_name group_name(const struct pairing *pairing, enum side side,
                                      const struct subject_of_run *subject, unsigned grouping)
{
    bool is_data = subject->topic == TOPIC_FILE || subject->topic == TOPIC_CONNECTION;
    return blur_on(pairing, side, subject->name,
                   !is_data   ? BLUR_OWN
                   : grouping ? BLUR_WORDS
                              : BLUR_NUMBERS);
}

static bool may_be_grouped(const struct subject_of_run *subject)
{
    return subject->topic != TOPIC_ENVIRONMENT && subject->topic != TOPIC_ERROR;
}

/* A group shows as the first of its members that failed, or else as the first. */
static void join_group(struct subject_of_run *group, const struct subject_of_run *member)
{
    bool has_failed = member->failures.count, had_failed = group->failures.count;
    if (!group->shown_as || has_failed > had_failed ||
        (has_failed == had_failed && member->order < group->order)) {
        group->shown_as = member->name;
        group->order = member->order;
    }
    group->unsettled += member->unsettled;
    vec_for_each (success, &member->successes)
        outcomes_add(&group->successes, *success);
    vec_for_each (failure, &member->failures)
        outcomes_add(&group->failures, *failure);
}

static void join_groups(struct pairing *pairing, enum side side,
                        const struct subject_of_run *subject)
{
    for (unsigned grouping = 0; grouping < GROUPINGS && may_be_grouped(subject); grouping++) {
        struct blurred_name name = group_name(pairing, side, subject, grouping);
        struct subject_of_run *group =
            subject_find_or_add(&pairing->groups[grouping][side], subject->topic, name.text);
        group->looks_random |= name.looks_random;
        join_group(group, subject);
    }
}

/* With the first of its groups that the other run has too, or else alone. */
static void judge_unpaired(struct pairing *pairing, enum side side,
                           const struct subject_of_run *subject)
{
    for (unsigned grouping = 0; grouping < GROUPINGS && may_be_grouped(subject); grouping++) {
        const char *name = group_name(pairing, side, subject, grouping).text;
        struct subject_of_run *own =
            subject_find(&pairing->groups[grouping][side], subject->topic, name);
        struct subject_of_run *other =
            subject_find(&pairing->groups[grouping][!side], subject->topic, name);
        if (!other || (grouping && !own->looks_random && !other->looks_random))
            continue;
        if (!own->is_judged)
            judge(pairing, side, own, other);
        own->is_judged = other->is_judged = true;
        return;
    }
    judge(pairing, side, subject, NULL);
}

static const struct subject_of_run *namesake_in(const struct subject_table *table,
                                                const struct subject_of_run *subject)
{
    return subject_find(table, subject->topic, subject->name);
}

static void for_each_unpaired(struct pairing *pairing, void (*act)(struct pairing *, enum side,
                                                                   const struct subject_of_run *))
{
    for (enum side side = SIDE_A; side < SIDES; side++)
        map_for_each (entry, &pairing->behaviours[side].subjects.by_name)
            if (!namesake_in(&pairing->behaviours[!side].subjects, entry->value))
                act(pairing, side, entry->value);
}

static int compare_differences(const void *left, const void *right)
{
    const struct difference *a = left, *b = right;
    if (a->rank != b->rank || a->topic != b->topic)
        return a->rank != b->rank ? compare_u64(a->rank, b->rank) : compare_u64(a->topic, b->topic);
    return a->order != b->order ? compare_u64(a->order, b->order) : strcmp(a->name, b->name);
}

/* Whether a program failed on that side, and ended in another way on the other. */
static bool has_own_failure(const struct pairing *pairing, enum side side)
{
    vec_for_each (difference, &pairing->differences) {
        const char *ending = difference->outcomes[side];
        if (difference->rank == RANK_ENDING && ending && strcmp(ending, "exit 0") != 0)
            return true;
    }
    return false;
}

static int compare_latest_first(const void *left, const void *right)
{
    const struct difference *a = left, *b = right;
    return compare_u64(b->order, a->order);
}

/* For a failure that nothing else explains, such as a lock that was taken. */
static void add_last_mishaps(struct pairing *pairing, enum side side)
{
    const struct behaviour *other = &pairing->behaviours[!side];
    difference_list found = {0};
    map_for_each (entry, &pairing->behaviours[side].mishaps.by_name) {
        const struct subject_of_run *mishap = entry->value,
                                    *same = namesake_in(&other->mishaps, mishap);
        struct difference difference = {RANK_CONFLICT, mishap->topic, mishap->order,
                                        shown_name(mishap)};
        difference.outcomes[side] = outcome_of(mishap, NULL, side);
        if (!same)
            same = namesake_in(&other->subjects, mishap);
        difference.outcomes[!side] = same ? outcome_of(same, NULL, side) : NULL;
        if (difference.outcomes[side] != difference.outcomes[!side])
            vec_push(&found, difference);
    }
    vec_sort(&found, compare_latest_first);
    for (size_t i = 0; i < min_u64(found.count, MISHAPS_SHOWN); i++) {
        found.items[i].order = i;
        vec_push(&pairing->differences, found.items[i]);
    }
    vec_deinit(&found);
}

difference_list differences_find(const struct behaviour behaviours[SIDES])
{
    struct pairing pairing = {behaviours};
    map_for_each (entry, &behaviours[SIDE_A].subjects.by_name) {
        const struct subject_of_run *namesake =
            namesake_in(&behaviours[SIDE_B].subjects, entry->value);
        if (namesake)
            judge(&pairing, SIDE_A, entry->value, namesake);
    }
    for_each_unpaired(&pairing, join_groups);
    for_each_unpaired(&pairing, judge_unpaired);
    bool is_explained = false;
    vec_for_each (difference, &pairing.differences)
        is_explained |= difference->rank == RANK_CONFLICT;
    for (enum side side = SIDE_A; side < SIDES; side++) {
        if (!is_explained && has_own_failure(&pairing, side))
            add_last_mishaps(&pairing, side);
        for (unsigned grouping = 0; grouping < GROUPINGS; grouping++)
            subject_table_deinit(&pairing.groups[grouping][side]);
    }
    vec_sort(&pairing.differences, compare_differences);
    return pairing.differences;
}
