#include "cli/options/habits.h"

#include "cli/front/command.h"
#include "cli/options/parser.h"
#include "find/near_miss.h"
#include "model/kernel_event.h"

#include <ctype.h>

void habits_suggest_option(struct buffer *message, const char *unknown, const string_list *names)
{
    static const char *const from_perf[][2] = {
        {"--freq", "--rate"},
        {"--frequency", "--rate"},
        {"--all-cpus", "--system"},
        {"--call-graph", "--profile"},
        {"--tid", "-p"},
        {"--comm", "-p NAME"},
        {"--input", "--replay"},
        {"--inherit", "-f"},
        {"--off-cpu", "--profile=offcpu"},
        {"--offcpu", "--profile=offcpu"},
        {"--sort", "--by"},
        {"--timeout", "--duration"},
        {"--interval-print", "--interval"},
        {"--filter", "--where"},
        {"--json", "--format=json"},
        {"--flamegraph", "--profile -o FILE.svg"},
    };
    for (size_t i = 0; i < COUNT_OF(from_perf); i++) {
        if (strcmp(unknown, from_perf[i][0]) == 0) {
            buffer_printf(message, "; did you mean %s?", from_perf[i][1]);
            return;
        }
    }
    struct near_misses misses = {.glob = unknown};
    vec_for_each (name, names) {
        AUTO_FREE char *spelling = xasprintf("--%s", *name);
        near_misses_consider(&misses, spelling);
    }
    near_misses_suggest(&misses, message);
}

static bool is_number(const char *word)
{
    return word && isdigit((unsigned char)*word) && !word[strspn(word, "0123456789")];
}

static bool is_perf_event(const char *list)
{
    AUTO_FREE char *first = xstrndup(list, strcspn(list, ","));
    return kernel_counter_find(first) || (strchr(first, ':') && !strpbrk(first, "=/"));
}

bool habits_lacks_dash(const char *word, const struct option_row *row)
{
    enum {
        SHORTEST_NAME = 4 /* a shorter one may well be meant as letters */
    };
    return word && word[0] == '-' && row->name && strlen(row->name) >= SHORTEST_NAME &&
           strcmp(word + 1, row->name) == 0;
}

const char *habits_advise_on_command(const char *name)
{
    return strcmp(name, "record") == 0   ? "; for perf record, use --profile or --record FILE"
           : strcmp(name, "report") == 0 ? "; for perf report, use --replay FILE --profile"
                                         : "";
}

bool habits_check_letter(char letter, const char *value, char **rest, struct error *error)
{
    if (letter == 'F' && is_number(*rest))
        return fail(error, "-F takes no value here; for perf's -F %s, use --rate %s", *rest, *rest);
    if (letter == 'F' && *rest && strncmp(*rest, "-F", 2) == 0 && is_number(*rest + 2))
        return fail(error, "-F takes no value here; for perf's %s, use --rate %s", *rest,
                    *rest + 2);
    if (letter == 'e' && is_perf_event(value))
        return fail(error, "-e selects syscalls; for perf's -e, use --event %s", value);
    if (letter == 'a' && value && !is_number(value))
        return fail(error, "-a: '%s' is not a number of columns; for perf's -a, use --system",
                    value);
    if (letter == 'g' && value && *value == '-')
        return fail(error,
                    "-g needs the names of functions, not '%s'; for perf's -g, use --profile, "
                    "which always has stacks",
                    value);
    return true;
}

static bool is_program(char *word)
{
    struct error ignored;
    return command_find(&(struct options){.command = &word}, &ignored);
}

/* What may follow an option's value, and would be an odd first argument for a command. */
static bool starts_target(char *word)
{
    return word && (strcmp(word, "-p") == 0 || strcmp(word, "--pid") == 0 ||
                    strcmp(word, "--") == 0 || (*word != '-' && is_program(word)));
}

bool habits_find_value(const struct options *options, const struct option_row *row, char **rest,
                       bool *is_value, struct error *error)
{
    char *word = *rest;
    const struct view_type *chosen;
    *is_value = word && *word != '-' && option_try(row, options->personality, word, &chosen);
    /* Any word at all is a pattern. */
    if (!*is_value || strcmp(row->argument, "[PATTERNS]") != 0)
        return true;
    *is_value = !strchr(word, '/') && !is_program(word) && (rest[1] || options->pids.count);
    if (*is_value || strchr(word, '/') || !(starts_target(rest[1]) || options->pids.count))
        return true;
    return fail(error,
                "'%s' could be the value of --%s or the command; write --%s=%s, or put -- before "
                "the command",
                word, row->name, row->name, word);
}
