#include "views/destination.h"

#include "base/clock.h"
#include "report/json.h"
#include "views/view.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

enum {
    JSON_VERSION = 1
};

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

static bool wants_color(const struct options *options, int fd)
{
    if (options->format != FORMAT_TEXT || options->color != COLOR_AUTO)
        return options->format == FORMAT_TEXT && options->color == COLOR_ALWAYS;
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) && isatty(fd);
}

static bool open_stream(const struct options *options, struct stream *out, pid_t *reader,
                        struct error *error)
{
    if (options->output && is_output_command(options->output))
        return open_command(options->output + 1, out, reader, error);
    if (options->output && !options->output_separately)
        return stream_open(out, options->output, options->append, error);
    if (options->views.items[0]->to_stdout)
        stream_init(out, STDOUT_FILENO, "standard output");
    else
        stream_init(out, STDERR_FILENO, "standard error");
    return true;
}

bool destination_open(const struct options *options, struct stream *out, pid_t *reader,
                      struct error *error)
{
    *reader = 0;
    if (!open_stream(options, out, reader, error))
        return false;
    out->color = wants_color(options, out->fd);
    return true;
}

void destination_write_header(const struct options *options, struct stream *out,
                              uint64_t start_time)
{
    if (options->format != FORMAT_JSON)
        return;
    struct buffer *text = &out->text;
    json_begin_record(text, "header");
    json_unsigned(text, "version", JSON_VERSION);
    json_string(text, "xtrace", PACKAGE_VERSION);
    json_unsigned(text, "start_epoch_ns", clock_to_epoch(start_time));
    json_unsigned(text, "start_monotonic_ns", start_time);
    json_begin_array(text, "command");
    for (char **word = options->command; word && *word; word++)
        json_string(text, NULL, *word);
    json_end_array(text);
    json_begin_array(text, "pids");
    vec_for_each (pid, &options->pids)
        json_signed(text, NULL, *pid);
    json_end_array(text);
    json_end_record(text);
}
