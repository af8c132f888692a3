#include "cli/front/front.h"
#include "cli/options/help.h"
#include "cli/personalities/personality.h"
#include "cli/version.h"
#include "views/message.h"

#include <stdio.h>

static int answer_request(const struct options *options)
{
    const struct personality *personality = options->personality;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (options->request == REQUEST_VERSION)
        version_describe(&text, personality);
    else if (options->request == REQUEST_VIEW_HELP)
        help_describe_view(&text, options);
    else if (options->request == REQUEST_HELP)
        buffer_add(&text, personality->usage);
    else
        buffer_printf(&text, "The options of %s. xtrace(1) explains them.\n", personality->name);
    if (options->request == REQUEST_OPTION_LIST ||
        (options->request == REQUEST_HELP && personality->usage_lists_options))
        help_list_options(&text, personality);
    if (fputs(buffer_text(&text), stdout) >= 0 && fflush(stdout) == 0)
        return EXIT_SUCCESS;
    struct error error;
    error_set_errno(&error, "cannot write to standard output");
    show_error(options, &error);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    CLEANUP(options_deinit) struct options options;
    struct error error;
    options_init(&options, personality_for(argc ? argv[0] : ""));
    options.run = front_run;
    if (options.personality->is_named_by_path)
        options.own_name = argv[0];
    bool parsed = options_parse(&options, argc, argv, &error);
    if (parsed && options.request != REQUEST_TRACE)
        return answer_request(&options);
    if (parsed && options_complete(&options, &error))
        return front_run(&options);
    if (options.personality->refuse_usage)
        return options.personality->refuse_usage(&options, &error);
    show_error(&options, &error);
    fprintf(stderr, "Try '%s --help'.\n", options.personality->name);
    return EXIT_USAGE;
}
