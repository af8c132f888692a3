#include "cli/options/parser.h"

#include "cli/personalities/personality.h"
#include "views/view.h"

#include <ctype.h>
#include <getopt.h>

enum {
    FIRST_LONG_CODE = 256, /* getopt's code for a long option is this plus the index of its row */
    HELP_COLUMN = 32,
};

/* A personality's rows, in the form that getopt_long wants. */
struct getopt_tables {
    VEC(const struct option_row *) rows;
    VEC(struct option) longs;
    struct buffer letters;
};

static int argument_need(const struct option_row *row)
{
    return !row->argument          ? no_argument
           : *row->argument == '[' ? optional_argument
                                   : required_argument;
}

static void add_row(struct getopt_tables *tables, const struct option_row *row)
{
    if (row->letter)
        buffer_add_char(&tables->letters, row->letter);
    if (row->letter && argument_need(row) == required_argument)
        buffer_add_char(&tables->letters, ':');
    if (row->name)
        vec_push(&tables->longs, (struct option){row->name, argument_need(row), NULL,
                                                 FIRST_LONG_CODE + (int)tables->rows.count});
    vec_push(&tables->rows, row);
}

static void tables_init(struct getopt_tables *tables, const struct personality *personality)
{
    /* Stop at the command, and tell a missing value from an unknown option. */
    buffer_add(&tables->letters, "+:");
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

static bool blame(const struct option_row *row, int code, const char *problem, struct error *error)
{
    if (code < FIRST_LONG_CODE)
        return fail(error, "-%c: %s", code, problem);
    return fail(error, "--%s: %s", row->name, problem);
}

static bool refuse(const struct getopt_tables *tables, int code, const char *word,
                   struct error *error)
{
    const struct option_row *row = row_for(tables, optopt);
    if (row)
        return blame(row, optopt, code == ':' ? "it needs a value" : "it takes no value", error);
    if (optopt)
        return fail(error, "unknown option '-%c'", optopt);
    size_t length = strcspn(word, "=");
    vec_for_each (option, &tables->longs)
        if (option->name && length > 2 && strncmp(option->name, word + 2, length - 2) == 0)
            return fail(error, "ambiguous option '%.*s'", (int)length, word);
    return fail(error, "unknown option '%.*s'", (int)length, word);
}

/* `--stack PID --format=json`: options may follow a pid, as they may not a command. */
static bool is_bare_pid(const struct options *options, const char *word)
{
    if (!*word || word[strspn(word, "0123456789, \n")])
        return false;
    vec_for_each (view, &options->views)
        if ((*view)->takes_pid)
            return true;
    return false;
}

/* Whether the word is among choices such as "[auto|always|never]". */
static bool is_choice(const char *choices, const char *word)
{
    for (const char *at = choices + 1; *at; at += strcspn(at, "|]") + 1)
        if (islower((unsigned char)*at) && strcspn(at, "|]") == strlen(word) &&
            strncmp(at, word, strlen(word)) == 0)
            return true;
    return false;
}

/* In `--profile wall`, getopt would leave the word to be run as the command. */
static const char *take_value(const struct options *options, const struct option_row *row, int code,
                              char **argv)
{
    bool follows = !optarg && code >= FIRST_LONG_CODE && argument_need(row) == optional_argument &&
                   options->personality == &xtrace_personality && argv[optind] &&
                   is_choice(row->argument, argv[optind]);
    return follows ? argv[optind++] : optarg;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    CLEANUP(tables_deinit) struct getopt_tables tables = {0};
    tables_init(&tables, options->personality);
    optind = 0;
    opterr = 0;
    while (options->request == REQUEST_TRACE) {
        int code = getopt_long(argc, argv, buffer_text(&tables.letters), tables.longs.items, NULL);
        if (code == -1 && optind < argc && is_bare_pid(options, argv[optind])) {
            if (!option_attach(options, argv[optind++], error))
                return false;
            continue;
        }
        if (code == -1)
            break;
        const struct option_row *row = row_for(&tables, code);
        if (!row)
            return refuse(&tables, code, argv[optind - 1], error);
        struct error problem;
        if (!option_apply(row, options, take_value(options, row, code, argv), &problem))
            return blame(row, code, problem.message, error);
    }
    options->command = optind < argc ? argv + optind : NULL;
    return true;
}

static void list_row(struct buffer *out, const struct option_row *row)
{
    size_t start = out->length;
    if (row->letter)
        buffer_printf(out, "  -%c%s", row->letter, row->name ? ", " : "");
    else
        buffer_add(out, "      ");
    if (row->name)
        buffer_printf(out, "--%s", row->name);
    if (argument_need(row) == optional_argument)
        buffer_printf(out, "[=%s", row->argument + 1);
    else if (row->argument)
        buffer_printf(out, "%c%s", row->name ? '=' : ' ', row->argument);
    buffer_add_repeated(out, ' ', max_u64(excess(HELP_COLUMN, out->length - start), 2));
    buffer_printf(out, "%s\n", row->help);
}

void options_list(struct buffer *out, const struct personality *personality)
{
    for (const struct option_group *const *group = personality->groups; *group; group++) {
        if (group == personality->groups || strcmp((*group)->title, group[-1]->title) != 0)
            buffer_printf(out, "\n%s:\n", (*group)->title);
        for (size_t i = 0; i < (*group)->count; i++)
            if ((*group)->rows[i].help)
                list_row(out, &(*group)->rows[i]);
    }
}
