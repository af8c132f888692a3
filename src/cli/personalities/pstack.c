/* xtrace under the name pstack: every thread's stack, as gdb prints it. */
#include "cli/personalities/personality.h"
#include "views/stack/view.h"

static void set_defaults(struct options *options)
{
    options_add_view(options, &stack_view);
    options->format = FORMAT_TEXT;
    edit_stack_settings(options)->like_gdb = true;
}

static bool finish(struct options *options, struct error *error)
{
    if (options->command)
        return fail(error, "'%s' is not a process id", options->command[0]);
    return options->pids.count || fail(error, "give the id of a process");
}

const struct personality pstack_personality = {
    .name = "pstack",
    .usage = "Usage: pstack PID...\n"
             "\n"
             "Prints the stack of every thread. This is xtrace, standing in for pstack.\n"
             "See xtrace(1).\n",
    .groups = (const struct option_group *const[]){&program_options, NULL},
    .set_defaults = set_defaults,
    .finish = finish,
};
