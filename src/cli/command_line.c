#include "cli/command_line.h"

#include "cli/front/front.h"
#include "cli/personalities/personality.h"
#include "sources/recording/player.h"
#include "views/message.h"

#include <stdio.h>

bool command_line_read(struct command_line line, struct options *options, struct error *error)
{
    options_init(options, personality_for(line.argc ? line.argv[0] : ""));
    options->run = front_run;
    if (options->personality->is_named_by_path)
        options->own_name = line.argv[0];
    options->words = line.argv + (line.argc > 0);
    bool parsed = options_parse(options, line.argc, line.argv, error);
    options->words_end = options->command ? options->command : line.argv + line.argc;
    return parsed;
}

bool command_line_read_for(struct command_line line, struct player *player, struct options *options,
                           struct error *error)
{
    player_adopt_abis(player);
    bool parsed = command_line_read(line, options, error);
    options->player = player;
    return parsed;
}

int refuse_usage(const struct options *options, const struct error *error)
{
    if (options->personality->refuse_usage)
        return options->personality->refuse_usage(options, error);
    show_error(options, error);
    fprintf(stderr, "Try '%s --help'.\n", options->personality->name);
    return EXIT_USAGE;
}
