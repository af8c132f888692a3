#include "session/operand_choice.h"

#include "base/intern.h"
#include "report/value_text.h"
#include "sources/recording/player.h"

#include <fnmatch.h>
#include <limits.h>

static bool accepts_path(const struct operand_filter *filter, const char *path)
{
    const struct operand_choice *choice = CONTAINER_OF(filter, struct operand_choice, filter);
    vec_for_each (wanted, &choice->paths)
        if (strcmp(*wanted, path) == 0 ||
            (!choice->options->like_strace && fnmatch(*wanted, path, 0) == 0))
            return true;
    return false;
}

static bool accepts_descriptor(const struct operand_filter *filter, const struct event *entry,
                               int fd)
{
    const struct operand_choice *choice = CONTAINER_OF(filter, struct operand_choice, filter);
    char path[PATH_MAX];
    if (fd >= 0 && number_set_has(&choice->options->trace_fds, fd))
        return true;
    return choice->paths.count && descriptor_path_in_call(entry, fd, path, sizeof path) &&
           accepts_path(filter, path);
}

static void add_quoted(struct buffer *out, const char *words, const char *path)
{
    buffer_add(out, words);
    value_text(out, &(struct value){VALUE_STRING, .text = path, .number = strlen(path)},
               &(struct text_style){0});
}

/* A replay resolves it as if in the recorded directory, and without the files if they are gone. */
static char *real_path_of(const struct options *options, const char *path)
{
    const char *directory = options->player ? player_run(options->player)->directory : NULL;
    if (!directory || *path == '/')
        return realpath(path, NULL);
    char *joined = xasprintf("%s/%s", strcmp(directory, "/") ? directory : "",
                             path + (strncmp(path, "./", 2) ? 0 : 2));
    char *real = realpath(joined, NULL);
    if (!real)
        return joined;
    free(joined);
    return real;
}

/* A descriptor leads to a file's real path, whatever name opened it. */
static void add_path(struct operand_choice *choice, const char *path, struct sink *notices)
{
    vec_push(&choice->paths, path);
    AUTO_FREE char *real = real_path_of(choice->options, path);
    if (!real || strcmp(real, path) == 0)
        return;
    vec_push(&choice->paths, intern(real));
    if (!choice->options->like_strace || choice->options->quiet & QUIET_PATH_RESOLUTION)
        return;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    add_quoted(&text, "Requested path ", path);
    add_quoted(&text, " resolved into ", real);
    sink_notice(notices, "%s", buffer_text(&text));
}

void operand_choice_init(struct operand_choice *choice, const struct options *options,
                         struct sink *notices)
{
    *choice =
        (struct operand_choice){{.path = accepts_path, .descriptor = accepts_descriptor}, options};
    vec_for_each (path, &options->paths)
        add_path(choice, *path, notices);
}

void operand_choice_deinit(struct operand_choice *choice)
{
    vec_deinit(&choice->paths);
}

bool operand_choice_keeps(const struct operand_choice *choice, const struct event *entry)
{
    return !options_choose_operands(choice->options) || entry->call->callee->kind != CALL_SYSCALL ||
           decode_any_operand(entry, &choice->filter);
}
