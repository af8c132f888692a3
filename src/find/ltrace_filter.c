#include "find/ltrace_filter.h"

#include "symbols/demangle.h"
#include "symbols/elf/dynamic.h"
#include "symbols/object_file.h"

#include <fnmatch.h>
#include <regex.h>

struct matcher {
    char *glob; /* NULL if it is a regular expression */
    regex_t expression;
};

struct filter_rule {
    struct matcher symbol, library;
    bool begins_chain, excludes;
    bool is_for_main, is_for_path;
};

static bool is_slashed(const char *text, size_t length)
{
    return length >= 2 && text[0] == '/' && text[length - 1] == '/';
}

static bool matcher_init(struct matcher *matcher, const char *text, size_t length,
                         bool is_expression, struct error *error)
{
    if (!is_expression) {
        size_t start = length && text[0] == '^';
        length -= length > start && text[length - 1] == '$';
        matcher->glob = length > start ? xstrndup(text + start, length - start) : xstrdup("*");
        return true;
    }
    AUTO_FREE char *source = xstrndup(text, length);
    int problem = regcomp(&matcher->expression, source, 0);
    if (!problem)
        return true;
    char reason[128];
    regerror(problem, &matcher->expression, reason, sizeof reason);
    matcher->glob = xstrdup("");
    return fail(error, "bad regular expression '%s': %s", source, reason);
}

static bool matcher_parse(struct matcher *matcher, const char *text, size_t length,
                          struct error *error)
{
    if (is_slashed(text, length))
        return matcher_init(matcher, text + 1, length - 2, true, error);
    return matcher_init(matcher, text, length, false, error);
}

static void matcher_deinit(struct matcher *matcher)
{
    if (matcher->glob)
        free(matcher->glob);
    else
        regfree(&matcher->expression);
}

static bool matches(const struct matcher *matcher, const char *name)
{
    if (matcher->glob)
        return fnmatch(matcher->glob, name, 0) == 0;
    regmatch_t match;
    return regexec(&matcher->expression, name, 1, &match, 0) == 0 && match.rm_so == 0 &&
           !name[match.rm_eo];
}

/* Both of the rule's matchers are set, whatever the result. */
static bool add_rule(struct ltrace_filter *filter, const char *text, struct filter_rule start,
                     struct error *error)
{
    struct filter_rule *rule = xmemdup(&start, sizeof start);
    vec_push(&filter->rules, rule);
    size_t length = strcspn(text, "@");
    const char *library = text + length + (text[length] == '@');
    size_t library_length = strlen(library);
    bool has_symbol;
    /* /x@y/ is short for /x/@/y/. */
    if (library_length && is_slashed(text, strlen(text)) && !is_slashed(text, length)) {
        has_symbol = matcher_init(&rule->symbol, text + 1, length - 1, true, error);
        return matcher_init(&rule->library, library, library_length - 1, true, error) && has_symbol;
    }
    rule->is_for_main = strcmp(library, "MAIN") == 0;
    rule->is_for_path = *library == '/' && !is_slashed(library, library_length);
    has_symbol = matcher_parse(&rule->symbol, text, length, error);
    return matcher_parse(&rule->library, library, library_length, error) && has_symbol;
}

/* A sign inside [a-z] begins no rule. */
static size_t rule_length(const char *text)
{
    bool in_class = false;
    size_t length = 0;
    for (; text[length] && (in_class || !strchr("+-", text[length])); length++)
        in_class = text[length] == '[' || (in_class && text[length] != ']');
    return length;
}

bool ltrace_filter_parse(struct ltrace_filter *filter, const char *text, struct error *error)
{
    if (!*text)
        return fail(error, "the filter is empty");
    struct filter_rule rule = {.begins_chain = true};
    if (*text == '-') {
        add_rule(filter, "@", rule, error);
        rule.begins_chain = false;
    }
    for (; *text; rule.begins_chain = false) {
        rule.excludes = *text == '-';
        text += *text == '-' || *text == '+';
        AUTO_FREE char *one = xstrndup(text, rule_length(text));
        if (!*one)
            return fail(error, "a + or - is followed by no pattern");
        if (!add_rule(filter, one, rule, error))
            return false;
        text += strlen(one);
    }
    return true;
}

bool ltrace_filter_add_library(struct ltrace_filter *filter, const char *pattern,
                               struct error *error)
{
    AUTO_FREE char *text = xasprintf("@%s", pattern);
    return add_rule(filter, text, (struct filter_rule){.begins_chain = true}, error);
}

void ltrace_filter_deinit(struct ltrace_filter *filter)
{
    vec_for_each (rule, &filter->rules) {
        matcher_deinit(&(*rule)->symbol);
        matcher_deinit(&(*rule)->library);
        free(*rule);
    }
    vec_deinit(&filter->rules);
}

static bool matches_library(const struct filter_rule *rule, struct object_file *file, bool is_main)
{
    if (rule->is_for_main)
        return is_main;
    const char *soname = dynamic_of(file)->soname;
    return matches(&rule->library, rule->is_for_path ? object_file_path(file)
                                   : soname          ? soname
                                                     : object_file_name(file));
}

static bool matches_symbol(const struct filter_rule *rule, const char *symbol)
{
    /* The whole program runs inside this call, so only its own name selects it. */
    if (strcmp(symbol, "__libc_start_main") == 0 && !rule->excludes)
        return rule->symbol.glob && strcmp(rule->symbol.glob, symbol) == 0;
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    return matches(&rule->symbol, symbol) ||
           matches(&rule->symbol, demangle_into(&scratch, symbol, DEMANGLE_PLAIN));
}

bool ltrace_filter_selects(const struct ltrace_filter *filter, const char *symbol,
                           struct object_file *file, bool is_main)
{
    bool is_selected = false;
    vec_for_each (each, &filter->rules) {
        const struct filter_rule *rule = *each;
        if (rule->begins_chain && is_selected)
            return true;
        if (matches_library(rule, file, is_main) &&
            (symbol ? matches_symbol(rule, symbol) : !rule->excludes))
            is_selected = !rule->excludes;
    }
    return is_selected;
}
