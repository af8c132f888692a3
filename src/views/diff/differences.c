/*
 * What two runs did differently. Subjects are paired by name. Those that are left are paired again
 * with pids, times and temporary names blurred, which leaves nothing of two runs that are alike.
 */
#include "base/intern.h"
#include "report/escape.h"
#include "report/json.h"
#include "views/diff/comparison.h"

enum {
    DIGITS_OF_A_TIME = 6, /* or more */
    DEFAULT_ROWS = 12,    /* of the last two ranks */
    WIDEST_COLUMN = 44,
};

/* The likeliest causes of a failure come first. */
enum rank {
    RANK_CONFLICT, /* both tried it, or one met an error that is no mere absence */
    RANK_SETTING,
    RANK_ENDING,
    RANK_ONLY_ONE,
    RANK_ONLY_SOUGHT,
};

struct difference {
    enum rank rank;
    enum topic topic;
    size_t order;
    const char *name;
    const char *outcomes[SIDES]; /* NULL if that run has no such subject */
};

typedef VEC(struct difference) difference_list;

static const char *const topic_names[] = {
    [TOPIC_FILE] = "file",   [TOPIC_LIBRARY] = "library",
    [TOPIC_EXEC] = "exec",   [TOPIC_CONNECTION] = "connection",
    [TOPIC_ERROR] = "error", [TOPIC_ENVIRONMENT] = "environment",
    [TOPIC_EXIT] = "exit",
};

static void add_blurred_part(struct buffer *out, const struct behaviour *own, const char *part,
                             bool is_in_proc)
{
    if (map_get(&own->made_new, (uintptr_t)part)) {
        buffer_add_char(out, '*');
        buffer_add(out, strrchr(part, '.') && strlen(strrchr(part, '.')) <= strlen(".tmp")
                            ? strrchr(part, '.')
                            : "");
        return;
    }
    bool blurs_all = map_get(&own->made, (uintptr_t)part) || is_in_proc;
    for (size_t length; *part; part += length) {
        length = strspn(part, "0123456789");
        if (length && (blurs_all || length >= DIGITS_OF_A_TIME ||
                       map_get(&own->pids, strtoull(part, NULL, 10))))
            buffer_add_char(out, '#');
        else
            buffer_add_bytes(out, part, length = max_u64(length, 1));
    }
}

/* A part that both runs made is no temporary name. */
static const char *blurred(const struct behaviour *own, const struct behaviour *other,
                           const char *path)
{
    CLEANUP(buffer_deinit) struct buffer out = {0};
    bool is_in_proc = strncmp(path, "/proc", strlen("/proc")) == 0;
    for (size_t length; *path; path += length) {
        length = max_u64(strcspn(path, "/"), 1);
        const char *part = intern_bytes(path, length);
        /* The last part of a library's path has its size, which is no time. */
        if (map_get(&other->made_new, (uintptr_t)part) || strstr(part, " bytes)"))
            buffer_add(&out, part);
        else
            add_blurred_part(&out, own, part, is_in_proc);
    }
    return intern(buffer_text(&out));
}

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

/* A search that ends well, or a connection that is tried until it is made, has succeeded. */
static const char *outcome_of(const struct subject_of_run *subject, const struct behaviour *own,
                              const struct behaviour *other)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    outcome_list all = {0};
    if (!subject)
        return NULL;
    vec_for_each (success, &subject->successes)
        outcomes_add(&all, other && subject->topic <= TOPIC_EXEC ? blurred(own, other, *success)
                                                                 : *success);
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

static bool are_alike(const struct behaviour behaviours[SIDES], const struct subject_of_run *a,
                      const struct subject_of_run *b)
{
    const struct behaviour *of_a = &behaviours[SIDE_A], *of_b = &behaviours[SIDE_B];
    return a && b &&
           (outcome_of(a, of_a, NULL) == outcome_of(b, of_b, NULL) ||
            outcome_of(a, of_a, of_b) == outcome_of(b, of_b, of_a));
}

static enum rank rank_of(const struct subject_of_run *a, const struct subject_of_run *b)
{
    const struct subject_of_run *either = b ? b : a;
    if (either->topic == TOPIC_ENVIRONMENT)
        return RANK_SETTING;
    if (either->topic == TOPIC_EXIT)
        return RANK_ENDING;
    if ((a && b) || has_error(either))
        return RANK_CONFLICT;
    return has_succeeded(either) ? RANK_ONLY_ONE : RANK_ONLY_SOUGHT;
}

static void judge(difference_list *differences, const struct behaviour behaviours[SIDES],
                  const struct subject_of_run *a, const struct subject_of_run *b)
{
    const struct subject_of_run *either = b ? b : a, *pair[] = {a, b};
    /* That a program ran in only one is told as its exec. */
    if (are_alike(behaviours, a, b) ||
        (either->topic == TOPIC_EXIT && !(a && b) && !either->failures.count))
        return;
    struct difference difference = {
        rank_of(a, b), either->topic, either->order,
        either->topic == TOPIC_ENVIRONMENT || !either->value ? either->name : either->value};
    /* What the second run last looked for is the likeliest to have stopped it. */
    if (difference.rank == RANK_ONLY_SOUGHT)
        difference.order = b ? SIZE_MAX / 2 - b->order : SIZE_MAX / 2 + either->order;
    for (enum side side = SIDE_A; side < SIDES; side++) {
        bool shows_value = pair[side] && either->topic == TOPIC_ENVIRONMENT && pair[side]->value;
        difference.outcomes[side] =
            shows_value ? pair[side]->value : outcome_of(pair[side], NULL, NULL);
    }
    vec_push(differences, difference);
}

/* Under its blurred name. It shows as the first of those that it stands for. */
static void add_leftover(struct behaviour *leftovers, const struct subject_of_run *subject,
                         const char *name)
{
    struct subject_of_run *merged = behaviour_subject(leftovers, subject->topic, name);
    if (!merged->value || subject->order < merged->order) {
        merged->value = subject->name;
        merged->order = subject->order;
    }
    merged->unsettled += subject->unsettled;
    vec_for_each (success, &subject->successes)
        outcomes_add(&merged->successes, *success);
    vec_for_each (failure, &subject->failures)
        outcomes_add(&merged->failures, *failure);
}

/* With `leftovers`, what only one has goes there, if its name may be a passing one. */
static void pair_up(difference_list *differences, const struct behaviour behaviours[SIDES],
                    const struct behaviour subjects[SIDES], struct behaviour *leftovers)
{
    for (enum side side = SIDE_A; side < SIDES; side++) {
        map_for_each (entry, &subjects[side].subjects) {
            const struct subject_of_run *own = entry->value;
            const struct subject_of_run *other =
                behaviour_find(&subjects[!side], own->topic, own->name);
            if (!other && leftovers && own->topic <= TOPIC_CONNECTION)
                add_leftover(&leftovers[side], own,
                             blurred(&behaviours[side], &behaviours[!side], own->name));
            else if (side == SIDE_A)
                judge(differences, behaviours, own, other);
            else if (!other)
                judge(differences, behaviours, NULL, own);
        }
    }
}

static int compare_differences(const void *left, const void *right)
{
    const struct difference *a = left, *b = right;
    if (a->rank != b->rank || a->topic != b->topic)
        return a->rank != b->rank ? compare_u64(a->rank, b->rank) : compare_u64(a->topic, b->topic);
    return a->order != b->order ? compare_u64(a->order, b->order) : strcmp(a->name, b->name);
}

static void add_cell(struct buffer *out, const char *text, size_t width)
{
    size_t start = out->length;
    escape_text(out, text ? text : "-");
    buffer_add_repeated(out, ' ', width ? 2 + excess(width, out->length - start) : 0);
}

static void write_rank(struct buffer *out, const struct difference *first, size_t count,
                       size_t limit)
{
    static const char *const titles[] = {
        [RANK_CONFLICT] = "Went differently",
        [RANK_SETTING] = "Started differently",
        [RANK_ENDING] = "Ended differently",
        [RANK_ONLY_ONE] = "Used in only one",
        [RANK_ONLY_SOUGHT] = "Looked for in only one, and not there",
    };
    size_t shown = min_u64(count, limit), name_width = 1, width = 1;
    for (const struct difference *row = first; row < first + shown; row++) {
        name_width = max_u64(name_width, min_u64(strlen(row->name), WIDEST_COLUMN));
        width = max_u64(width, min_u64(row->outcomes[SIDE_A] ? strlen(row->outcomes[SIDE_A]) : 0,
                                       WIDEST_COLUMN));
    }
    buffer_printf(out, "\n%s\n", titles[first->rank]);
    for (const struct difference *row = first; row < first + shown; row++) {
        buffer_printf(out, "  %-12s", topic_names[row->topic]);
        add_cell(out, row->name, name_width);
        buffer_add(out, "A: ");
        add_cell(out, row->outcomes[SIDE_A], width);
        buffer_add(out, "B: ");
        add_cell(out, row->outcomes[SIDE_B], 0);
        buffer_add_char(out, '\n');
    }
    if (shown < count)
        buffer_printf(out, "  and %zu more; --top %zu shows them\n", count - shown, count);
}

static void write_text(struct buffer *out, const difference_list *differences, uint64_t top)
{
    const struct difference *rows = differences->items;
    if (!differences->count)
        buffer_add(out, "\nNo differences in files, libraries, programs, connections, errors, the "
                        "environment or how they ended.\n");
    for (size_t start = 0, end = 0; start < differences->count; start = end) {
        while (end < differences->count && rows[end].rank == rows[start].rank)
            end++;
        write_rank(out, rows + start, end - start,
                   top                                 ? top
                   : rows[start].rank >= RANK_ONLY_ONE ? DEFAULT_ROWS
                                                       : SIZE_MAX);
    }
}

static void write_json(struct stream *out, const struct difference *difference)
{
    json_begin_record(&out->text, "difference");
    json_string(&out->text, "what", topic_names[difference->topic]);
    json_string(&out->text, "name", difference->name);
    json_string(&out->text, "a", difference->outcomes[SIDE_A]);
    json_string(&out->text, "b", difference->outcomes[SIDE_B]);
    json_end_record(&out->text);
    stream_commit(out);
}

void differences_write(struct run_comparison *comparison, const struct options *options,
                       enum output_format format, struct stream *out)
{
    difference_list differences = {0};
    struct behaviour leftovers[SIDES] = {0};
    pair_up(&differences, comparison->behaviours, comparison->behaviours, leftovers);
    pair_up(&differences, comparison->behaviours, leftovers, NULL);
    vec_sort(&differences, compare_differences);
    if (format == FORMAT_TEXT)
        write_text(&out->text, &differences, options->top);
    for (size_t i = 0;
         format == FORMAT_JSON && i < differences.count && (!options->top || i < options->top); i++)
        write_json(out, &differences.items[i]);
    for (enum side side = SIDE_A; side < SIDES; side++)
        behaviour_deinit(&leftovers[side]);
    vec_deinit(&differences);
}
