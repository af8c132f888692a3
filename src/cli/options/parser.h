/* From argv to options that are complete, by the rows of a personality. */
#pragma once

#include "views/option_row.h"

void options_init(struct options *options, const struct personality *personality);

/* Reads the personality's options, then the command. Failure is a usage error. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);

bool option_apply(const struct option_row *row, struct options *options, const char *value,
                  struct error *error);

/* Checks them, and settles the defaults. Failure is a usage error. */
bool options_complete(struct options *options, struct error *error);
/* Its parts: which view goes to which output; options that no view honours; the kernel's side. */
bool options_settle_recording(struct options *options, struct error *error);
void options_settle_formats(struct options *options);
bool options_settle_showings(struct options *options, struct error *error);
bool options_check_uses(const struct options *options, struct error *error);
bool options_settle_kernel(struct options *options, struct error *error);

extern const struct option_group target_options, qualifier_options, output_options, path_options,
    program_options, kernel_options, prototype_options;

#define VIEW_FOLDER(name) extern const struct option_group name##_options;
#include "cli/options/views.def"
#undef VIEW_FOLDER

/* The row that `-e TEXT` stands for, or NULL. `value` is what follows its name. */
const struct option_row *qualifier_in(const char *text, const char **value);
bool option_attach(struct options *options, const char *value, struct error *error);
bool option_select_kfuncs(struct options *options, const char *value, struct error *error);

/* Applies it to options of its own. Returns whether the value is taken, and any view it chooses. */
bool option_try(const struct option_row *row, const struct personality *personality,
                const char *value, const struct view_type **chosen);

static inline bool option_may_lack_value(const struct option_row *row)
{
    return row->argument && *row->argument == '[';
}

/* Fails if an -o names that file, which may be NULL. `what` is for the message: "recording". */
bool options_spare_file(const struct options *options, const char *path, const char *what,
                        struct error *error);
