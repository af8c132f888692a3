/* What the parts of the strace personality share. */
#pragma once

#include "cli/personalities/personality.h"

#include <errno.h>
#include <limits.h>

/* How often each option that has a letter was given, in each form. strace refuses some mixtures. */
struct spellings {
    unsigned by_letter[CHAR_MAX], by_name[CHAR_MAX];
    bool has_separate_output; /* by that name */
};
DECLARE_SETTINGS(spelling, spellings)

/* As `fail`, for an error that strace follows with advice to try -h. */
#define fail_with_hint(error, ...) (error_set(error, EINVAL, __VA_ARGS__), false)

void strace_warn(const struct options *options, const char *format, ...) PRINTF_LIKE(2, 3);

/* As `fail`, for a text that may be too long for an error. It is shown at once. */
#define fail_at_length(options, error, ...) \
    (strace_warn(options, __VA_ARGS__), fail(error, "%s", ""))

bool strace_take_option(struct options *options, const struct option_row *row, bool is_long,
                        const char *value, struct error *error);
/* Refuses the options that strace refuses together, and warns of those that it ignores. */
bool strace_check_options(struct options *options, struct error *error);

extern const struct option_group tip_options;
/* For once the options are known to be good. Returns whether one was asked for. */
bool tip_show_at_exit(void);
