/* Takes each option as strace does, and refuses a bad value in its words. */
#include "cli/personalities/strace/strace.h"
#include "decode/names.h"

#include <inttypes.h>
#include <regex.h>
#include <unistd.h>

enum {
    MOST_OCCURRENCES = UINT16_MAX
};

const struct settings_type spelling_settings_type = {sizeof(struct spellings),
                                                     &(const struct spellings){.by_letter = {0}}};

struct given {
    struct options *options;
    const struct option_row *row;
    const char *value;
};

static const struct option_row *trace_row(void)
{
    const char *value;
    return qualifier_in("all", &value);
}

static bool is_taken(struct given given, const char *value)
{
    struct error ignored;
    return option_apply(given.row, given.options, value, &ignored);
}

static bool has_capitals(const char *text)
{
    return strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

static bool is_among(const struct option_row *row, const char *names)
{
    AUTO_FREE char *word = xasprintf(" %s ", row->name ? row->name : "");
    return strstr(names, word);
}

/* The first item of a list that is refused, or else the whole list. */
static char *first_bad_item(struct given given, const char *separators, bool is_set)
{
    AUTO_FREE char *list = xstrdup(given.value + (is_set ? strspn(given.value, "!") : 0));
    char *rest;
    for (char *item = strtok_r(list, separators, &rest); item;
         item = strtok_r(NULL, separators, &rest)) {
        /* "all" and "none" mean something else when they stand alone. */
        AUTO_FREE char *in_list = xasprintf(",%s", item);
        if (!is_taken(given, in_list))
            return xstrdup(item);
    }
    return xstrdup(given.value);
}

static bool refuse_item(struct given given, const char *kind, struct error *error)
{
    AUTO_FREE char *item = first_bad_item(given, ",", true);
    return fail(error, "invalid %s '%s'", kind, item);
}

static bool refuse_syscall(struct given given, struct error *error)
{
    AUTO_FREE char *item = first_bad_item(given, ",", true);
    const char *at = strrchr(item, '@');
    AUTO_FREE char *any = at ? xasprintf("?all%s", at) : NULL;
    if (at && !is_taken(given, any))
        return fail_with_hint(error, "incorrect personality designator '%s' in qualification '%s'",
                              at + 1, item);
    const char *name = item + strspn(item, "?");
    if (*name == '/') {
        regex_t regex;
        char reason[128];
        int problem = regcomp(&regex, name + 1, REG_EXTENDED | REG_NOSUB);
        regerror(problem, &regex, reason, sizeof reason);
        if (problem)
            return fail(error, "regcomp: %s: %s", name + 1, reason);
        regfree(&regex);
    }
    return fail_at_length(given.options, error, "invalid system call '%s'", item);
}

static bool refuse_injection(struct given given, struct error *error)
{
    AUTO_FREE char *set = xstrndup(given.value, strcspn(given.value, ":"));
    struct given syscalls = {given.options, trace_row(), set};
    AUTO_FREE char *terms = xasprintf("all%s", given.value + strlen(set));
    AUTO_FREE char *with_action = xasprintf("%s:error=1", terms);
    bool is_set_at_fault = !*set || is_taken(given, terms) || is_taken(given, with_action);
    if (is_set_at_fault && !is_taken(syscalls, set))
        return refuse_syscall(syscalls, error);
    return fail_at_length(given.options, error, "invalid %s argument '%s'", given.row->name,
                          given.value);
}

static bool refuse_column(struct given given, struct error *error)
{
    for (const char *rest = given.value;; rest++) {
        size_t length = strcspn(rest, ",");
        AUTO_FREE char *column = xstrndup(rest, length);
        AUTO_FREE char *so_far = xstrndup(given.value, (size_t)(rest - given.value) + length);
        if (!*column || has_capitals(column) || !is_taken(given, column))
            return fail_with_hint(error, "unknown column name: '%s'", column);
        if (!rest[length] || !is_taken(given, so_far))
            return fail_with_hint(error,
                                  "call summary column has been provided more than once: "
                                  "'%s' (-U option residual: '%s')",
                                  column, rest);
        rest += length;
    }
}

static bool refuse_pid(struct given given, struct error *error)
{
    AUTO_FREE char *item = first_bad_item(given, ", \t\n", false);
    return fail(error, "Invalid process id: '%s'", item);
}

static bool refuse(struct given given, bool is_long, struct error *error)
{
    static const char *const sets[][2] = {{" signal signals ", "signal"},
                                          {" status ", "status"},
                                          {" read write trace-fds ", "descriptor"},
                                          {" quiet silent silence ", "quiet"},
                                          {" decode-fds ", "decode-fds"},
                                          {" decode-pids ", "decode-pids"},
                                          {" secontext ", "secontext"}};
    const struct option_row *row = given.row;
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        if (is_among(row, sets[i][0]))
            return refuse_item(given, sets[i][1], error);
    if (is_among(row, " trace abbrev verbose raw "))
        return refuse_syscall(given, error);
    if (is_among(row, " inject fault "))
        return refuse_injection(given, error);
    if (is_among(row, " kvm namespace "))
        return fail(error, "invalid -e %s= argument: '%s'", row->name, given.value);
    switch (row->letter) {
    case 'b':
        return fail(error, "Syscall '%s' for -b isn't supported", given.value);
    case 'p':
        return refuse_pid(given, error);
    case 'S':
        return fail_with_hint(error, "invalid sortby: '%s'", given.value);
    case 'U':
        return refuse_column(given, error);
    default:
        if (is_long)
            return fail_with_hint(error, "invalid --%s argument: '%s'", row->name, given.value);
        return fail_with_hint(error, "invalid -%c argument: '%s'", row->letter, given.value);
    }
}

static void warn_of_result(const struct options *options, uint64_t result)
{
    uint32_t narrow = (uint32_t)result;
    if (result >= (uint64_t)-ERRNO_MAX)
        strace_warn(options,
                    "Inadvertent injection of error %" PRIu64 " is possible for retval=%" PRIu64,
                    -result, result);
    else if (abi_count > 1 && narrow >= (uint32_t)-ERRNO_MAX)
        strace_warn(options,
                    "Inadvertent injection of error %u is possible in compat personality "
                    "for retval=%" PRIu64,
                    -narrow, result);
    else if (abi_count > 1 && narrow != result)
        strace_warn(options,
                    "Injected return value %" PRIu64 " will be clipped to %u in compat "
                    "personality",
                    result, narrow);
}

static bool check_injection(struct given given, struct error *error)
{
    const struct injection *added = &vec_last(&given.options->injections);
    bool has_end = strstr(given.value, "..") && added->last != UINT64_MAX;
    if (*given.value == ':' || added->first > MOST_OCCURRENCES || added->step > MOST_OCCURRENCES ||
        (has_end && added->last >= MOST_OCCURRENCES))
        return refuse_injection(given, error);
    if (strstr(given.value, ":retval="))
        warn_of_result(given.options, (uint64_t)added->tamper.result);
    return true;
}

/* The letter of the option that this one is another spelling of, or its own. */
static int letter_of(const struct option_row *row)
{
    static const char *const others[] = {"q silent silence ", "t timestamps ",
                                         "x strings-in-hex ", "D daemonised daemonized ",
                                         "Z failing-only ",   "k stack-traces "};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (is_among(row, others[i]))
            return (unsigned char)*others[i];
    return (unsigned char)row->letter;
}

/* A letter means more each time that it is given, but its long form does not. */
static const char *implied_value(int letter)
{
    static const char *const values[] = {"qattach,personality", "ttime", "ypath", "Dgrandchild"};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (*values[i] == letter)
            return values[i] + 1;
    return NULL;
}

/* strace knows neither minutes and hours, nor numbers in hexadecimal. */
static bool is_own_duration(const char *text)
{
    size_t length = strcspn(text, ":");
    return length && (strchr("mh", text[length - 1]) || strcspn(text, "xX") < length);
}

static bool has_own_delay(const char *terms)
{
    for (const char *term = terms; (term = strstr(term, ":delay_")); term++)
        if (is_own_duration(term + strcspn(term, "=")))
            return true;
    return false;
}

/* Whether only xtrace would take the value. */
static bool is_too_free(struct given given)
{
    const char *value = given.value;
    switch (given.row->letter) {
    case 'O':
        return is_own_duration(value);
    case 'S':
    case 'X':
        return has_capitals(value);
    case 'U':
        return has_capitals(value) || *value == ',' || strstr(value, ",,") ||
               (*value && value[strlen(value) - 1] == ',');
    default:
        return is_among(given.row, " inject ") && has_own_delay(value);
    }
}

static bool is_own_target(const struct options *options)
{
    vec_for_each (pid, &options->pids)
        if (*pid == getpid())
            return true;
    return false;
}

bool strace_take_option(struct options *options, const struct option_row *row, bool is_long,
                        const char *value, struct error *error)
{
    struct given given = {options, row, value};
    if (row->letter == 'e') {
        is_long = true;
        given.row = qualifier_in(value, &given.value);
        if (!given.row)
            given = (struct given){options, trace_row(), value};
    }
    int letter = letter_of(given.row);
    struct spellings *spellings = edit_spelling_settings(options);
    unsigned times = ++(is_long ? spellings->by_name : spellings->by_letter)[letter];
    spellings->has_separate_output |= is_among(row, " output-separately ");
    if (is_long && !value)
        given.value = implied_value(letter);
    if ((letter == 'f' && is_long && times > 1) ||
        (letter == 'p' && value && !value[strspn(value, ", \t\n")]))
        return true;
    if (given.value && is_too_free(given))
        return refuse(given, is_long, error);
    /* Without a value, only a fourth -D fails, and strace counts them all before it says so. */
    if (!is_taken(given, given.value) && given.value)
        return refuse(given, is_long, error);
    if (letter == 'p' && is_own_target(options))
        return fail(error, "I'm sorry, I can't let you do that, Dave.");
    return !given.value || !is_among(given.row, " inject fault ") || check_injection(given, error);
}
