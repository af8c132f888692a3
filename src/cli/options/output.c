/* The options that say where output goes, and those about xtrace itself. */
#include "base/debug_log.h"
#include "base/parse.h"
#include "cli/options/help.h"
#include "cli/options/parser.h"

#include <sys/stat.h>

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return strcmp(path, other) == 0 || (stat(path, &a) == 0 && stat(other, &b) == 0 &&
                                        a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

bool options_spare_file(const struct options *options, const char *path, const char *what,
                        struct error *error)
{
    vec_for_each (output, &options->outputs)
        if (path && output->path && strcmp(path, "/dev/null") != 0 &&
            is_same_file(output->path, path))
            return fail(error, "-o %s would write over the %s", output->path, what);
    return true;
}

static bool set_output(struct options *options, const char *value, struct error *error)
{
    vec_push(&options->outputs, (struct output){value});
    return *value || options->like_strace || fail(error, "the file name is empty");
}

static bool set_color(struct options *options, const char *value, struct error *error)
{
    static const struct keyword choices[] = {
        {"auto", COLOR_AUTO}, {"always", COLOR_ALWAYS}, {"never", COLOR_NEVER}, {0}};
    return parse_keyword(value ? value : "always", choices, &options->color, error);
}

static const struct option_row output_rows[] = {
    {'o', "output", "FILE", "write to FILE, or to '|COMMAND'", .apply = set_output},
    {'A', "output-append-mode", NULL, "append to FILE", .flag = OPTION_FLAG(append)},
    {0, "output-separately", NULL, "write each thread's lines to FILE.TID",
     .flag = OPTION_FLAG(output_separately)},
    {0, "color", "[auto|always|never]", "when to use colour", .apply = set_color},
};

OPTION_GROUP(output_options, "Output", output_rows);

static bool ask_for_help(struct options *options, const char *value, struct error *error)
{
    bool is_view = value && strcmp(value, "all") != 0;
    options->request = is_view ? REQUEST_VIEW_HELP : value ? REQUEST_OPTION_LIST : REQUEST_HELP;
    return !is_view || help_choose_view(options, value, error);
}

static bool ask_for_version(struct options *options, const char *value UNUSED,
                            struct error *error UNUSED)
{
    options->request = REQUEST_VERSION;
    return true;
}

static bool enable_debug_log(struct options *options UNUSED, const char *value, struct error *error)
{
    return debug_enable(value, error);
}

static const struct option_row program_rows[] = {
    {'h', "help", "[all|VIEW]", "show help: for every option, or for one view",
     .apply = ask_for_help},
    {'V', "version", NULL, "show the version, and what was built in", .apply = ask_for_version},
    {'d', "debug", "[stops|patches|loans|decisions]", "log what xtrace does to the target",
     .apply = enable_debug_log},
};

OPTION_GROUP(program_options, "This program", program_rows);
