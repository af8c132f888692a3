#include "decode/contexts.h"

#include "decode/show.h"
#include "host/procfs.h"
#include "host/served_mounts.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

/* libselinux, and the labels that its policy gives files. All zeroes until they are asked for. */
static struct {
    void *labels;
    int (*look_up)(void *labels, char **context, const char *path, int mode);
} policy;

bool contexts_load_policy(void)
{
    enum {
        FILE_LABELS = 0
    };
    void *library = policy.labels ? NULL : dlopen("libselinux.so.1", RTLD_LAZY);
    void *(*open_labels)(unsigned kind, const void *options, unsigned count) =
        library ? dlsym(library, "selabel_open") : NULL;
    if (open_labels && (policy.look_up = dlsym(library, "selabel_lookup")))
        policy.labels = open_labels(FILE_LABELS, NULL, 0);
    return policy.labels;
}

/* A context is user:role:type:level. NULL for another security module's label, which is not. */
static const char *shown_part(struct arena *arena, const char *context, enum context_style style)
{
    const char *role = strchr(context, ':');
    const char *type = role ? strchr(role + 1, ':') : NULL;
    if (!type)
        return NULL;
    const char *text = style == CONTEXT_FULL ? context : type + 1;
    return arena_printf(arena, "%.*s", (int)strcspn(text, style == CONTEXT_FULL ? "\n" : ":\n"),
                        text);
}

/* `expected` may be NULL. */
static struct value *show_context(struct arena *arena, const char *context, const char *expected,
                                  enum context_style style)
{
    const char *text = shown_part(arena, context, style);
    if (!text)
        return NULL;
    expected = expected ? shown_part(arena, expected, style) : NULL;
    if (expected && strcmp(expected, text) != 0)
        text = arena_printf(arena, "%s!!%s", text, expected);
    struct value *string = value_create(arena, VALUE_STRING, strlen(text));
    string->text = text;
    struct value *box = value_create(arena, VALUE_ARRAY, 0);
    value_add(box, NULL, marked(string, MARK_UNQUOTED));
    return box;
}

/* NULL if the policy is not loaded, or says nothing of the file. */
static char *expected_context(const char *path)
{
    AUTO_FREE char *real = policy.labels ? realpath(path, NULL) : NULL;
    struct stat status;
    char *context = NULL;
    if (real && stat(real, &status) == 0)
        policy.look_up(policy.labels, &context, real, (int)status.st_mode);
    return context;
}

struct value *context_of_thread(struct arena *arena, pid_t tid, enum context_style style)
{
    CLEANUP(buffer_deinit) struct buffer context = {0};
    return procfs_read(tid, "attr/current", &context)
               ? show_context(arena, buffer_text(&context), NULL, style)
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
    AUTO_FREE char *expected = expected_context(path);
    struct value *both =
        show_joined(decoder, value, " ",
                    show_context(decoder->arena, context, expected, decoder->options->contexts));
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
