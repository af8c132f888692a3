#include "session/destination.h"

#include "views/message.h"
#include "views/view.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

static bool open_command(const char *command, struct stream *out, pid_t *reader,
                         struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot make a pipe to '%s'", command);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    const char *words[] = {"sh", "-c", command, NULL};
    int problem = posix_spawn(reader, "/bin/sh", &actions, NULL, (char **)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    if (problem) {
        close(ends[1]);
        return fail(error, "cannot run '%s': %s", command, strerror(problem));
    }
    AUTO_FREE char *name = xasprintf("'|%s'", command);
    stream_init(out, ends[1], name);
    return true;
}

static bool wants_color(enum color_choice choice, int fd)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    if (choice != COLOR_AUTO)
        return choice == COLOR_ALWAYS;
    return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) && isatty(fd);
}

static bool open_stream(const struct options *options, const char *path, struct stream *out,
                        pid_t *reader, struct error *error)
{
    if (path && is_output_command(path))
        return open_command(path + 1, out, reader, error);
    if (path && !options->output_separately)
        return output_open(out, path, options, error);
    if (options->views.items[0]->to_stdout)
        stream_init(out, STDOUT_FILENO, "standard output");
    else
        stream_init(out, STDERR_FILENO, "standard error");
    return true;
}

bool destinations_open(struct destinations *destinations, const struct options *options,
                       struct error *error)
{
    *destinations = (struct destinations){0};
    vec_for_each (output, &options->outputs) {
        struct stream *out = &destinations->streams[destinations->count];
        if (!open_stream(options, output->path, out, &destinations->reader, error)) {
            destinations_close(destinations);
            return false;
        }
        out->color = output->format == FORMAT_TEXT && wants_color(options->color, out->fd);
        destinations->count++;
    }
    return true;
}

void destinations_close(struct destinations *destinations)
{
    while (destinations->count)
        stream_deinit(&destinations->streams[--destinations->count]);
}

struct stream *destinations_find(struct destinations *destinations, int fd)
{
    for (size_t i = 0; i < destinations->count; i++)
        if (destinations->streams[i].fd == fd)
            return &destinations->streams[i];
    return NULL;
}
