/*
 * Options are rows in tables. The parser, `--help=all` and, through that, the shell completions all
 * read the same rows, and a test holds the manual page to them.
 */
#pragma once

#include "views/options.h"

/* One of `apply`, `flag`, `view`, `same_as` and `refusal` is set. */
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
    size_t flag; /* OPTION_FLAG(member), a bool to set */
    const struct view_type *view;
    const char *same_as; /* the long name of the option of xtrace's that this one is */
    const char
        *refusal; /* why xtrace does not have this option of the tool that it stands in for */
    enum option_use use; /* 0 if every view honours it, or checks for it itself */
};

#define OPTION_FLAG(member) offsetof(struct options, member)

struct option_group {
    const char *title;
    const struct option_row *rows;
    size_t count;
};

#define OPTION_GROUP(name, title, rows) \
    const struct option_group name = {title, rows, COUNT_OF(rows)}

/* Reads the personality's options, then the command. Failure is a usage error. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);

bool option_apply(const struct option_row *row, struct options *options, const char *value,
                  struct error *error);

/* Every option of the personality, a line each. */
void options_list(struct buffer *out, const struct personality *personality);

/* The groups that xtrace shares with strace. */
extern const struct option_group target_options, qualifier_options, line_options, output_options,
    summary_options, path_options, profile_options, program_options;

bool option_attach(struct options *options, const char *value, struct error *error);
bool option_select_kfuncs(struct options *options, const char *value, struct error *error);

extern const struct option_group kernel_options, snoop_options;
extern const struct option_group io_options;
extern const struct option_group prototype_options;
