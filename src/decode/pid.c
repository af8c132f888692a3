/* What -Y and --decode-pids say about a process id. The target may be in another PID namespace. */
#include "decode/syscalls/shared.h"
#include "host/namespaces.h"
#include "host/procfs.h"

enum {
    LONGEST_NAME = 15 /* but for those of the kernel's workers */
};

/* strace reads only the first line of a name. NULL if there is none to show. */
static struct value *show_name(struct decoder *decoder, pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer comm = {0};
    if (!decoder->options->pid_comms || !procfs_read(tid, "comm", &comm))
        return NULL;
    size_t length =
        decoder->options->like_strace ? strcspn(buffer_text(&comm), "\n") : excess(comm.length, 1);
    return length ? marked(show_string(decoder, comm.data, min_u64(length, LONGEST_NAME)),
                           MARK_UNQUOTED)
                  : NULL;
}

/* `value` is shown for `id`, or for its negation. */
static struct value *with_details(struct decoder *decoder, struct value *value, enum id_kind kind,
                                  int id)
{
    const struct decode_options *options = decoder->options;
    if (id <= 0 || !(options->pid_comms || options->pid_namespaces))
        return value;
    pid_t own = translate_id(decoder->event->thread->tid, kind, id);
    if (own && kind == ID_OF_THREAD)
        value_add(value, NULL, show_name(decoder, own));
    if (own && own != id && options->pid_namespaces)
        value->comment = arena_printf(decoder->arena, "%d in strace's PID NS", own);
    return value;
}

struct value *show_pid(struct decoder *decoder, int pid)
{
    return with_details(decoder, show_signed(decoder, pid), ID_OF_THREAD, pid);
}

struct value *show_own_pid(struct decoder *decoder, int pid)
{
    struct value *value = show_signed(decoder, pid);
    value_add(value, NULL, show_name(decoder, pid));
    return value;
}

static struct value *as_group(struct decoder *decoder, UNUSED const struct type *type, uint64_t id)
{
    return with_details(decoder, show_signed(decoder, (int)id), ID_OF_GROUP, (int)id);
}

static struct value *as_session(struct decoder *decoder, UNUSED const struct type *type,
                                uint64_t id)
{
    return with_details(decoder, show_signed(decoder, (int)id), ID_OF_SESSION, (int)id);
}

static struct value *as_process_or_group(struct decoder *decoder, UNUSED const struct type *type,
                                         uint64_t id)
{
    if ((int)id >= -1)
        return show_pid(decoder, (int)id);
    return with_details(decoder, show_signed(decoder, (int)id), ID_OF_GROUP, (int)-id);
}

const struct type type_group = {.width = 4, .flags = TYPE_SIGNED, .show = as_group};
const struct type type_session = {.width = 4, .flags = TYPE_SIGNED, .show = as_session};
const struct type type_pid_or_group = {
    .width = 4, .flags = TYPE_SIGNED, .show = as_process_or_group};

struct value *show_unless_strace(struct decoder *decoder, const struct type *type, uint64_t id)
{
    return show_as(decoder, decoder->options->like_strace ? INT : type->target, id);
}
