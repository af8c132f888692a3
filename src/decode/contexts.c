#include "decode/contexts.h"

#include "decode/show.h"
#include "host/procfs.h"
#include "host/served_mounts.h"

#include <fcntl.h>
#include <sys/xattr.h>

/* A context is user:role:type:level. Other security modules' labels have no such parts. */
static struct value *show_context(struct arena *arena, const char *context,
                                  enum context_style style)
{
    const char *role = strchr(context, ':');
    const char *type = role ? strchr(role + 1, ':') : NULL;
    if (!type)
        return NULL;
    const char *text = style == CONTEXT_FULL ? context : type + 1;
    struct value *string =
        value_create(arena, VALUE_STRING, strcspn(text, style == CONTEXT_FULL ? "\n" : ":\n"));
    string->text = arena_copy(arena, text, string->number);
    struct value *box = value_create(arena, VALUE_ARRAY, 0);
    value_add(box, NULL, marked(string, MARK_UNQUOTED));
    return box;
}

struct value *context_of_thread(struct arena *arena, pid_t tid, enum context_style style)
{
    CLEANUP(buffer_deinit) struct buffer context = {0};
    return procfs_read(tid, "attr/current", &context)
               ? show_context(arena, buffer_text(&context), style)
               : NULL;
}

static struct value *with_context(struct decoder *decoder, struct value *value, const char *place)
{
    char context[PATH_LIMIT] = "";
    const char *path =
        arena_printf(decoder->arena, "/proc/%d/%s", decoder->event->thread->tid, place);
    /* A file system that the stopped target serves would never answer. */
    if (served_mounts_exist() ||
        getxattr(path, "security.selinux", context, sizeof context - 1) < 0)
        return value;
    struct value *both = show_joined(
        decoder, value, " ", show_context(decoder->arena, context, decoder->options->contexts));
    both->number = value->number;
    return both;
}

struct value *with_context_of_fd(struct decoder *decoder, struct value *value, int fd)
{
    return with_context(decoder, value, arena_printf(decoder->arena, "fd/%d", fd));
}

struct value *with_context_of_path(struct decoder *decoder, struct value *path)
{
    if (path->kind != VALUE_STRING || !path->number || !decoder->decoded)
        return path;
    const struct value *before = decoder->decoded->arguments.last;
    bool follows_folder = before && before->name && strstr(before->name, "dirfd");
    int folder = follows_folder ? (int)before->number : AT_FDCWD;
    const char *start = *path->text == '/'   ? "root"
                        : folder == AT_FDCWD ? "cwd"
                                             : arena_printf(decoder->arena, "fd/%d", folder);
    return with_context(
        decoder, path,
        arena_printf(decoder->arena, "%s/%.*s", start, (int)path->number, path->text));
}
