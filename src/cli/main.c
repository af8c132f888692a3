#include "cli/command_line.h"
#include "cli/front/front.h"
#include "cli/options/help.h"
#include "cli/personalities/personality.h"
#include "cli/version.h"
#include "sources/recording/player.h"
#include "views/message.h"
#include "views/record/view.h"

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
    struct command_line line = {argc, argv};
    CLEANUP(options_deinit) struct options options;
    struct error error, refusal;
    bool parsed = command_line_read(line, &options, &error);
    const struct record_settings *settings = record_settings(&options);
    if (parsed && options.request != REQUEST_TRACE)
        return answer_request(&options);
    if (parsed && settings->compared[0])
        return compare_recordings(line, &options);
    struct player *player = settings->replayed ? player_open(settings->replayed, &refusal) : NULL;
    if (player) {
        options_deinit(&options);
        parsed = command_line_read_for(line, player, &options, &error);
    } else if (parsed && settings->replayed) {
        show_error(&options, &refusal);
        return EXIT_FAILURE;
    }
    return parsed && options_complete(&options, &error) ? front_run(&options)
                                                        : refuse_usage(&options, &error);
}
