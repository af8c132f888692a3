/*
 * ltrace's filter expressions: chains of rules, each [+-][SYMBOL][@LIBRARY], with globs or /regular
 * expressions/. In a chain the last rule that matches decides, and any one chain is enough.
 *
 * All zeroes is an empty filter, which selects nothing.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct object_file;

struct ltrace_filter {
    VEC(struct filter_rule *) rules;
};

/* Adds one chain. */
bool ltrace_filter_parse(struct ltrace_filter *filter, const char *text, struct error *error);
/* Adds a chain that selects all of a library, whose pattern may hold + and -. */
bool ltrace_filter_add_library(struct ltrace_filter *filter, const char *pattern,
                               struct error *error);
void ltrace_filter_deinit(struct ltrace_filter *filter);

static inline bool ltrace_filter_is_empty(const struct ltrace_filter *filter)
{
    return !filter->rules.count;
}

/* With a NULL symbol: whether anything in the file could be selected. */
bool ltrace_filter_selects(const struct ltrace_filter *filter, const char *symbol,
                           struct object_file *file, bool is_main);
