/* Slips that people make in xtrace's own command line, many of them from using perf. */
#pragma once

#include "views/option_row.h"

/* Appends "; did you mean ...?", or the like, for a long option that is not among `names`. */
void habits_suggest_option(struct buffer *message, const char *unknown, const string_list *names);

/* Fails if the option, followed by `value` and the rest of the words, is perf's and not xtrace's.
 */
bool habits_check_letter(char letter, const char *value, char **rest, struct error *error);

/*
 * getopt finds an optional value only after "=", and would leave the word in `--profile wall` to be
 * run as the command. Tells whether the first of `rest` is the value, and fails if it could be
 * either.
 */
bool habits_find_value(const struct options *options, const struct option_row *row, char **rest,
                       bool *is_value, struct error *error);

/* As in -profile, which getopt would take for -p and a name. `word` may be NULL. */
bool habits_lacks_dash(const char *word, const struct option_row *row);

/* What to add to the message that there is no such command; or "". */
const char *habits_advise_on_command(const char *name);
