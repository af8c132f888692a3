/* --diff: the command line is read again for each recording, which fills in its own targets. */
#include "cli/command_line.h"
#include "cli/options/parser.h"
#include "session/replay.h"
#include "session/replay_needs.h"
#include "sources/recording/player.h"
#include "views/diff/comparison.h"
#include "views/json_header.h"
#include "views/message.h"
#include "views/record/view.h"

#include <sys/wait.h>

struct writing {
    struct stream_owner owner;
    const struct options *options;
    int status;
};

static int refuse(const struct options *options, const struct error *error)
{
    show_error(options, error);
    return EXIT_FAILURE;
}

static bool output_failed(struct stream_owner *owner, struct stream *stream UNUSED,
                          const struct error *error)
{
    struct writing *writing = CONTAINER_OF(owner, struct writing, owner);
    writing->status = refuse(writing->options, error);
    return false;
}

static int write_comparison(struct run_comparison *comparison, const struct options *options)
{
    struct writing writing = {{-1, UINT64_MAX, output_failed}, options, EXIT_SUCCESS};
    struct destinations outputs;
    struct error error;
    if (!destinations_open(&outputs, options, &error))
        return refuse(options, &error);
    for (size_t i = 0; i < outputs.count; i++) {
        struct stream *out = &outputs.streams[i];
        enum output_format format = options->outputs.items[i].format;
        out->owner = &writing.owner;
        if (format == FORMAT_JSON)
            json_header_write(options, out, player_run(options->player)->start_time);
        comparison_write(comparison, options, format, out);
        stream_flush(out);
    }
    destinations_close(&outputs);
    if (outputs.reader)
        waitpid(outputs.reader, NULL, 0);
    return writing.status;
}

/* It takes over the player. */
static int take_side(struct command_line line, struct run_comparison *comparison,
                     struct player *player)
{
    CLEANUP(options_deinit) struct options options;
    struct error error;
    if (!command_line_read_for(line, player, &options, &error) ||
        !options_complete(&options, &error))
        return refuse_usage(&options, &error);
    if (!replay_check_needs(&options, player, &error))
        return refuse(&options, &error);
    int status = replay_gather(&options, &comparison->taker);
    return status || comparison->side == SIDE_A ? status : write_comparison(comparison, &options);
}

int compare_recordings(struct command_line line, const struct options *options)
{
    const char *const *paths = record_settings(options)->compared;
    struct error error;
    struct player *players[SIDES] = {player_open(paths[SIDE_A], &error)};
    players[SIDE_B] = players[SIDE_A] ? player_open(paths[SIDE_B], &error) : NULL;
    int status = players[SIDE_B] ? EXIT_SUCCESS : refuse(options, &error);
    CLEANUP(comparison_deinit) struct run_comparison comparison;
    comparison_init(&comparison, paths);
    for (; comparison.side < SIDES; comparison.side++) {
        if (status)
            player_close(players[comparison.side]);
        else
            status = take_side(line, &comparison, players[comparison.side]);
    }
    return status;
}
