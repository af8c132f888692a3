/*
 * Options are rows in tables. The parser, `--help=all` and, through that, the shell completions all
 * read the same rows, and a test holds the manual page to them.
 */
#pragma once

#include "views/options.h"

/* Kinds of option that several views share, and others have no use for. */
enum option_use {
    USE_LINES = 1 << 0,
    USE_GAPS = 1 << 1, /* -r, which other lines than those of calls can have */
    USE_TABLE = 1 << 2,
    USE_SELECTORS = 1 << 3,
    USE_STATUS = 1 << 4,  /* -z and -Z */
    USE_FILTERS = 1 << 5, /* any other that keeps only some of the selected calls */
    USE_TOP = 1 << 6,
    USE_BY = 1 << 7,
    USE_HISTOGRAM = 1 << 8,
    USE_DEPTH = 1 << 9,
    USE_PATH_SHAPE = 1 << 10,
    USE_RATE = 1 << 11,
    USE_INTERVAL = 1 << 12,
    USE_CAPACITY = 1 << 13,

    USE_CALLS = USE_SELECTORS | USE_STATUS | USE_FILTERS,
    USE_PATHS = USE_DEPTH | USE_PATH_SHAPE | USE_TOP | USE_BY | USE_INTERVAL,
};

/* One of `apply`, a flag, `view`, `same_as` and `refusal` is set. */
struct option_row {
    char letter;      /* or 0 */
    const char *name; /* or NULL */
    /*
     * NULL if it takes none. In brackets if it is optional, which only the long form can use:
     * "[WHEN]". Choices are completed by the shells: "auto|always|never".
     */
    const char *argument;
    const char *help; /* NULL for another spelling, which is not listed */

    /* `value` is NULL if there was none. The parser puts the option's name before the message. */
    bool (*apply)(struct options *options, const char *value, struct error *error);
    size_t flag;                          /* a bool to set: see OPTION_FLAG and SETTING_FLAG */
    const struct settings_type *settings; /* that hold it */
    const struct view_type *view;
    const char *same_as; /* the long name of the option of xtrace's that this one is */
    const char
        *refusal; /* why xtrace does not have this option of the tool that it stands in for */

    /* With neither of these, every view honours it. */
    enum option_use use;
    const struct view_type *only_with;
};

#define OPTION_FLAG(member) offsetof(struct options, member)
#define SETTING_FLAG(name, type, member) \
    .settings = &name##_settings_type, .flag = offsetof(struct type, member)

struct option_group {
    const char *title;
    const struct option_row *rows;
    size_t count;
};

#define OPTION_GROUP(name, title, rows) \
    const struct option_group name = {title, rows, COUNT_OF(rows)}
