/* The lists of options that --help prints. */
#pragma once

#include "views/option_row.h"

/* Every option of the personality, a line each. */
void help_list_options(struct buffer *out, const struct personality *personality);

/* For --help=VIEW: chooses the view that an option of that name would. */
bool help_choose_view(struct options *options, const char *name, struct error *error);
/* Its examples, and the options that it honours and others do not. */
void help_describe_view(struct buffer *out, const struct options *options);
