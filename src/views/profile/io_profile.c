#include "views/profile/io_profile.h"

#include "decode/operands.h"
#include "sources/facts/message_headers.h"

/* sendmmsg and recvmmsg return how many messages they moved. */
static bool counts_messages(const struct callee *callee)
{
    return strstr(callee->name, "mmsg") != NULL;
}

void io_profile_prepare(struct callee *callee)
{
    if (counts_messages(callee))
        message_headers_prepare(callee, true);
    callee_capture_also(callee, CAPTURE_STACK);
}

static uint64_t message_bytes(const struct event *exit)
{
    uint64_t total = 0;
    struct message_header header;
    for (size_t i = 0; message_header_read(exit, true, i, &header); i++)
        total += header.bytes;
    return total;
}

path_id io_profile_path(struct path_tree *paths, path_id parent, const struct event *entry)
{
    const struct thread *thread = entry->thread;
    path_id path = path_extend_by_stack(paths, parent, entry);
    return path_extend(paths, path, path_frame_of_callee(thread->space, entry->call->callee));
}

static path_id path_of_call(struct io_profile *profile, const struct event *entry)
{
    struct path_tree *paths = &profile->paths;
    const struct path_frame *group = path_frame_of_thread(entry->thread, profile->by);
    return io_profile_path(paths, group ? path_extend(paths, PATH_ROOT, group) : PATH_ROOT, entry);
}

static void count_call(struct io_profile *profile, path_id path, const struct event *exit)
{
    const struct call *call = exit->call;
    struct path_tree *paths = &profile->paths;
    if (!call_filter_keeps(&profile->filter, call, is_failed_syscall(call)))
        return;
    path_add(paths, path, IO_PROFILE_CALLS, 1);
    path_add(paths, path, IO_PROFILE_TIME, call->duration);
    struct transfer transfer;
    if (call->outcome != CALL_RETURNED || call->error || !decode_transfer(call, &transfer))
        return;
    uint64_t bytes = counts_messages(call->callee) ? message_bytes(exit) : call->words.results[0];
    path_add(paths, path, IO_PROFILE_BYTES, bytes);
    path_add(paths, path, IO_PROFILE_READ, transfer.read_fd >= 0 ? bytes : 0);
    path_add(paths, path, IO_PROFILE_WRITTEN, transfer.write_fd >= 0 ? bytes : 0);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct io_profile *profile = CONTAINER_OF(sink, struct io_profile, sink);
    __auto_type open = vec_slot(&profile->open_calls, event->thread->index);
    if (event->type == EVENT_CALL_ENTER)
        vec_push(open, path_of_call(profile, event));
    else
        count_call(profile, open->items[--open->count], event);
}

void io_profile_init(struct io_profile *profile, enum split_by by, struct call_filter filter,
                     size_t path_limit)
{
    *profile = (struct io_profile){.sink = {accept_event}, .by = by, .filter = filter};
    path_tree_init(&profile->paths, path_limit);
}

void io_profile_deinit(struct io_profile *profile)
{
    vec_for_each (open, &profile->open_calls)
        vec_deinit(open);
    vec_deinit(&profile->open_calls);
    path_tree_deinit(&profile->paths);
}

void io_profile_reset(struct io_profile *profile)
{
    path_tree_clear_weights(&profile->paths);
}
