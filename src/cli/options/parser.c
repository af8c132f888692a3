#include "cli/options/parser.h"

#include "cli/options/habits.h"
#include "cli/personalities/personality.h"
#include "views/view.h"

#include <errno.h>
#include <getopt.h>

enum {
    FIRST_LONG_CODE = 256, /* getopt's code for a long option is this plus the index of its row */
};

/* A personality's rows, in the form that getopt_long wants. */
struct getopt_tables {
    VEC(const struct option_row *) rows;
    VEC(struct option) longs;
    struct buffer letters;
};

static int argument_need(const struct option_row *row)
{
    return !row->argument               ? no_argument
           : option_may_lack_value(row) ? optional_argument
                                        : required_argument;
}

/* getopt takes the common start of several names only if they share a code. */
static int code_for(const struct getopt_tables *tables, const struct option_row *row)
{
    bool is_alias = !row->help && row->apply && tables->longs.count &&
                    vec_last(&tables->rows)->name && vec_last(&tables->rows)->apply == row->apply;
    return is_alias ? vec_last(&tables->longs).val : FIRST_LONG_CODE + (int)tables->rows.count;
}

static void add_row(struct getopt_tables *tables, const struct option_row *row)
{
    if (row->letter)
        buffer_add_char(&tables->letters, row->letter);
    if (row->letter && argument_need(row) == required_argument)
        buffer_add_char(&tables->letters, ':');
    if (row->name) {
        struct option entry = {row->name, argument_need(row), NULL, code_for(tables, row)};
        /* A row that an earlier one hides must not make their name's start ambiguous. */
        vec_for_each (earlier, &tables->longs)
            if (strcmp(earlier->name, entry.name) == 0)
                entry = *earlier;
        vec_push(&tables->longs, entry);
    }
    vec_push(&tables->rows, row);
}

static void tables_init(struct getopt_tables *tables, const struct personality *personality)
{
    /* Stop at the command, and tell a missing value from an unknown option. */
    buffer_add(&tables->letters, personality->take_option ? "+" : "+:");
    for (const struct option_group *const *group = personality->groups; *group; group++)
        for (size_t i = 0; i < (*group)->count; i++)
            add_row(tables, &(*group)->rows[i]);
    vec_push(&tables->longs, (struct option){0});
}

static void tables_deinit(struct getopt_tables *tables)
{
    vec_deinit(&tables->rows);
    vec_deinit(&tables->longs);
    buffer_deinit(&tables->letters);
}

static const struct option_row *row_for(const struct getopt_tables *tables, int code)
{
    if (code >= FIRST_LONG_CODE)
        return tables->rows.items[code - FIRST_LONG_CODE];
    vec_for_each (row, &tables->rows)
        if (code && code == (*row)->letter)
            return *row;
    return NULL;
}

static const struct option_row *row_named(const struct getopt_tables *tables, const char *name)
{
    vec_for_each (row, &tables->rows)
        if ((*row)->name == name)
            return *row;
    return NULL;
}

static const struct option_row *own_row(const char *name)
{
    for (const struct option_group *const *group = xtrace_personality.groups; *group; group++)
        for (size_t i = 0; i < (*group)->count; i++)
            if ((*group)->rows[i].name && strcmp((*group)->rows[i].name, name) == 0)
                return &(*group)->rows[i];
    abort();
}

bool option_apply(const struct option_row *row, struct options *options, const char *value,
                  struct error *error)
{
    if (row->same_as)
        row = own_row(row->same_as);
    if (row->refusal)
        return fail(error, "not supported: %s", row->refusal);
    if (row->use || row->only_with) {
        vec_remove_value(&options->given, row);
        vec_push(&options->given, row);
    }
    if (row->apply)
        return row->apply(options, value, error);
    if (row->view) {
        options_add_view(options, row->view);
    } else {
        char *holder =
            row->settings ? options_edit_settings(options, row->settings) : (void *)options;
        *(bool *)(holder + row->flag) = true;
    }
    return true;
}

bool option_try(const struct option_row *row, const struct personality *personality,
                const char *value, const struct view_type **chosen)
{
    CLEANUP(options_deinit) struct options trial;
    struct error ignored;
    options_init(&trial, personality);
    bool is_accepted = option_apply(row, &trial, value, &ignored);
    *chosen = is_accepted && trial.views.count ? vec_last(&trial.views) : NULL;
    return is_accepted;
}

static bool blame(const struct option_row *row, int code, const char *problem, struct error *error)
{
    if (code < FIRST_LONG_CODE)
        return fail(error, "-%c: %s", code, problem);
    return fail(error, "--%s: %s", row->name, problem);
}

static bool refuse_long(const struct options *options, const struct getopt_tables *tables,
                        const char *word, struct error *error)
{
    AUTO_FREE char *name = xstrndup(word, strcspn(word, "="));
    CLEANUP(buffer_deinit) struct buffer advice = {0};
    string_list names = {0};
    size_t candidates = 0;
    vec_for_each (row, &tables->rows) {
        if ((*row)->name && (*row)->help)
            vec_push(&names, (*row)->name);
        if ((*row)->name && name[2] && strstr((*row)->name, name + 2) == (*row)->name)
            candidates++;
    }
    if (options->personality == &xtrace_personality)
        habits_suggest_option(&advice, name, &names);
    vec_deinit(&names);
    return fail(error, "%s option '%s'%s", candidates ? "ambiguous" : "unknown", name,
                buffer_text(&advice));
}

static bool refuse(const struct options *options, const struct getopt_tables *tables, int code,
                   const char *word, struct error *error)
{
    if (opterr) { /* getopt has said why */
        *error = (struct error){EINVAL};
        return false;
    }
    const struct option_row *row = row_for(tables, optopt);
    if (row)
        return blame(row, optopt, code == ':' ? "it needs a value" : "it takes no value", error);
    if (optopt)
        return fail(error, "unknown option '-%c'", optopt);
    return refuse_long(options, tables, word, error);
}

/* As in `--stack PID --format=json` and `-p $(pgrep NAME) -c`: options may follow, as they may not
 * a command. */
static bool is_bare_pid(const struct options *options, const struct option_row *latest,
                        const char *word)
{
    if (!*word || word[strspn(word, "0123456789, \n")])
        return false;
    vec_for_each (view, &options->views)
        if ((*view)->takes_pid)
            return true;
    return options->personality == &xtrace_personality && latest &&
           (latest->same_as ? own_row(latest->same_as) : latest)->apply == option_attach;
}

static bool take_option(struct options *options, const struct option_row *row, int code,
                        char **argv, struct error *error)
{
    const char *value = optarg;
    if (options->personality->take_option)
        return options->personality->take_option(options, row, code >= FIRST_LONG_CODE, value,
                                                 error);
    bool value_follows = false;
    if (options->personality == &xtrace_personality) {
        if (code < FIRST_LONG_CODE && !habits_check_letter((char)code, value, argv + optind, error))
            return false;
        if (!value && code >= FIRST_LONG_CODE && option_may_lack_value(row) &&
            !habits_find_value(options, row, argv + optind, &value_follows, error))
            return false;
    }
    struct error problem;
    /* As in --diff A B. */
    bool takes_two = row->argument && strcmp(row->argument, "FILES") == 0;
    return (option_apply(row, options, value_follows ? argv[optind++] : value, &problem) &&
            (!takes_two ||
             option_apply(row, options, argv[optind] ? argv[optind++] : "", &problem))) ||
           blame(row, code, problem.message, error);
}

static bool check_dashes(const struct options *options, const struct getopt_tables *tables,
                         const char *word, struct error *error)
{
    vec_for_each (row, &tables->rows)
        if (options->personality == &xtrace_personality && habits_lacks_dash(word, *row))
            return fail(error, "unknown option '%s'; did you mean -%s?", word, word);
    return true;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    CLEANUP(tables_deinit) struct getopt_tables tables = {0};
    tables_init(&tables, options->personality);
    optind = 0;
    opterr = options->personality->take_option != NULL;
    for (const struct option_row *row = NULL; options->request == REQUEST_TRACE;) {
        if (!check_dashes(options, &tables, argv[optind ? optind : 1], error))
            return false;
        int found = 0;
        int code =
            getopt_long(argc, argv, buffer_text(&tables.letters), tables.longs.items, &found);
        if (code == -1 && optind < argc && is_bare_pid(options, row, argv[optind])) {
            if (!option_attach(options, argv[optind++], error))
                return false;
            continue;
        }
        if (code == -1)
            break;
        row = code >= FIRST_LONG_CODE ? row_named(&tables, tables.longs.items[found].name)
                                      : row_for(&tables, code);
        if (!row)
            return refuse(options, &tables, code, argv[optind - 1], error);
        if (!take_option(options, row, code, argv, error))
            return false;
    }
    options->command = optind < argc ? argv + optind : NULL;
    return true;
}
