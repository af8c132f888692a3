#include "views/io/io.h"

#include "base/clock.h"
#include "sources/facts/disk_reads.h"
#include "views/profile/io_profile.h"
#include "views/stats/stats.h"

#define SETTLING_PERIOD (5 * NS_PER_MS)

enum {
    TIME_PER_SETTLING_TIME = 50,
    FOCUSED_PATH_LIMIT = 50000,
};

struct thread_state {
    const struct thread *thread; /* NULL for a free slot */
    struct disk_reads reads;
};

struct io {
    struct sink sink;
    struct transfer_listener listener;
    struct transfers *transfers;
    enum split_by by;
    struct io_table table;
    struct channel_label label; /* scratch */
    VEC(struct thread_state) threads;
    uint64_t next_settling;

    struct stats *kernel; /* says what reached the disks in all */
    uint64_t disk_bytes[TRANSFER_DIRECTIONS];
    uint64_t fetched_early; /* given to a file before `kernel` had seen it */
    struct transfer_counts at_start;

    struct io_row *focus; /* or NULL */
    struct path_tree paths;
};

static struct io_key group_of(const struct io *io, const struct thread *thread)
{
    return (struct io_key){.pid = io->by == BY_PROCESS ? thread->pid : 0,
                           .comm = io->by ? thread->comm : NULL};
}

static struct io_row *row_of(struct io *io, const struct thread *thread, struct channel *channel,
                             const struct socket_address *peer)
{
    static const enum io_scope scopes[] = {
        [CHANNEL_FILE] = IO_FILE, [CHANNEL_PIPE] = IO_PIPE, [CHANNEL_SOCKET] = IO_SOCKET};
    struct io_key key = group_of(io, thread);
    struct channel_memo *memo = &channel->memo;
    uint64_t peer_hash =
        peer ? hash_bytes(peer, offsetof(struct socket_address, bytes) + peer->size) : 0;
    struct io_row *row = memo->row;
    if (row && memo->valid_for == io->table.generation + peer_hash && row->key.pid == key.pid &&
        row->key.comm == key.comm)
        return row;

    channel_describe(channel, peer, &io->label);
    key.scope = scopes[channel->kind];
    key.name = buffer_text(&io->label.name);
    key.peer = io->label.peer_at ? key.name + io->label.peer_at : NULL;
    key.device = io->label.device;
    row = io_table_row(&io->table, &key);
    *memo = (struct channel_memo){row, io->table.generation + peer_hash};
    return row;
}

struct settling {
    struct io *io;
    const struct thread *thread;
};

static void take_fetched(void *context, struct channel *file, uint64_t bytes)
{
    const struct settling *settling = context;
    row_of(settling->io, settling->thread, file, NULL)->fetched_bytes += bytes;
}

static void settle(struct io *io, struct thread_state *state)
{
    disk_reads_settle(&state->reads, state->thread->tid, take_fetched,
                      &(struct settling){io, state->thread});
}

static void settle_all(struct io *io)
{
    uint64_t start = clock_now();
    vec_for_each (state, &io->threads)
        if (state->thread && (state->reads.has_read || state->reads.reading))
            settle(io, state);
    io->next_settling =
        start + max_u64(SETTLING_PERIOD, TIME_PER_SETTLING_TIME * (clock_now() - start));
}

static struct thread_state *state_of(struct io *io, const struct thread *thread, bool is_new)
{
    struct thread_state *state = vec_slot(&io->threads, thread->index);
    if (!state->thread) {
        state->thread = thread;
        disk_reads_init(&state->reads, thread->tid, is_new);
    }
    return state;
}

static uint32_t began(struct transfer_listener *listener, const struct event *entry,
                      struct channel *source)
{
    struct io *io = CONTAINER_OF(listener, struct io, listener);
    disk_reads_begin(&state_of(io, entry->thread, false)->reads, source);
    return io->focus && entry->registers ? io_profile_path(&io->paths, PATH_ROOT, entry)
                                         : PATH_ROOT;
}

static void count_stack(struct io *io, const struct channel_transfer *transfer)
{
    struct path_tree *paths = &io->paths;
    path_id path = transfer->token;
    path_add(paths, path, IO_PROFILE_BYTES, transfer->bytes);
    path_add(paths, path,
             transfer->direction == TRANSFER_READ ? IO_PROFILE_READ : IO_PROFILE_WRITTEN,
             transfer->bytes);
    if (!transfer->continues_call) {
        path_add(paths, path, IO_PROFILE_CALLS, 1);
        path_add(paths, path, IO_PROFILE_TIME, transfer->exit->call->duration);
    }
}

static void ended(struct transfer_listener *listener, const struct channel_transfer *transfer)
{
    struct io *io = CONTAINER_OF(listener, struct io, listener);
    const struct thread *thread = transfer->exit->thread;
    const struct call *call = transfer->exit->call;
    struct io_row *row = row_of(io, thread, transfer->channel, transfer->peer);
    row->flows[transfer->direction].bytes += transfer->bytes;
    if (!transfer->continues_call)
        io_flow_add_call(&row->flows[transfer->direction], call->duration);
    row->errors += call->error != 0;
    if (transfer->token && io->focus && io_keys_are_equal(&io->focus->key, &row->key))
        count_stack(io, transfer);

    struct thread_state *state = state_of(io, thread, false);
    if (transfer->direction == TRANSFER_READ &&
        disk_reads_end(&state->reads, transfer->channel, transfer->bytes, call->duration))
        settle(io, state);
}

static void end_thread(struct io *io, struct thread_state *state, enum thread_fate fate)
{
    /* The id of one that was superseded is another thread's by now. */
    if (state->reads.has_exited || fate == THREAD_DETACHED)
        settle(io, state);
    disk_reads_deinit(&state->reads);
    state->thread = NULL;
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct io *io = CONTAINER_OF(sink, struct io, sink);
    const struct thread *thread = event->thread;
    if (event->type == EVENT_IDLE && event->time >= io->next_settling)
        settle_all(io);
    else if (event->type == EVENT_THREAD_BEGIN)
        state_of(io, thread, event->begin.origin == THREAD_CLONED);
    else if (event->type == EVENT_THREAD_EXITING)
        disk_reads_keep_last(&state_of(io, thread, false)->reads, thread->tid);
    else if (event->type == EVENT_THREAD_END)
        end_thread(io, state_of(io, thread, true), event->end.fate);
    sink_send(stats_sink(io->kernel), event);
}

void io_sample(struct io *io)
{
    settle_all(io);
    stats_sample(io->kernel);
    devices_sample(transfers_devices(io->transfers));
}

static uint64_t fetched_by_calls(const struct io *io)
{
    uint64_t total = io->fetched_early;
    vec_for_each (row, &io->table.rows)
        total += (*row)->fetched_bytes;
    return total;
}

struct io_totals io_totals(struct io *io)
{
    struct stats_totals kernel = stats_take(io->kernel);
    io->disk_bytes[TRANSFER_READ] += kernel.values[STATS_BLOCKS_IN] * STATS_BLOCK_SIZE;
    io->disk_bytes[TRANSFER_WRITE] += kernel.values[STATS_BLOCKS_OUT] * STATS_BLOCK_SIZE;
    io_table_roll_up(&io->table);
    uint64_t written = 0;
    vec_for_each (row, &io->table.devices)
        written += (*row)->key.scope == IO_DISK ? (*row)->flows[TRANSFER_WRITE].bytes : 0;

    struct transfer_counts counts = transfers_counts(io->transfers);
    return (struct io_totals){
        .table = &io->table,
        .devices = transfers_devices(io->transfers),
        .unattributed = {{excess(io->disk_bytes[TRANSFER_READ], fetched_by_calls(io)),
                          excess(io->disk_bytes[TRANSFER_WRITE], written)},
                         counts.asynchronous_requests - io->at_start.asynchronous_requests,
                         counts.mapped_bytes - io->at_start.mapped_bytes},
        .unlisted_sockets = counts.unlisted_sockets - io->at_start.unlisted_sockets,
    };
}

void io_reset(struct io *io)
{
    io_totals(io);
    io->fetched_early = excess(fetched_by_calls(io), io->disk_bytes[TRANSFER_READ]);
    memset(io->disk_bytes, 0, sizeof io->disk_bytes);
    io->at_start = transfers_counts(io->transfers);
    io_table_clear(&io->table);
    devices_begin_period(transfers_devices(io->transfers));
}

void io_focus(struct io *io, const struct io_key *key)
{
    io_row_destroy(io->focus);
    io->focus = key ? io_row_create(key) : NULL;
    path_tree_clear_weights(&io->paths); /* calls may be running on the paths */
}

const struct path_tree *io_focused_paths(const struct io *io)
{
    return &io->paths;
}

struct io *io_create(struct transfers *transfers, enum split_by by, struct sink *notices)
{
    struct io *io = NEW(struct io);
    *io = (struct io){
        .sink = {accept_event},
        .listener = {began, ended},
        .transfers = transfers,
        .by = by,
        .kernel = stats_create(transfers, notices),
    };
    path_tree_init(&io->paths, FOCUSED_PATH_LIMIT);
    transfers_listen(transfers, &io->listener);
    devices_sample(transfers_devices(transfers));
    return io;
}

void io_destroy(struct io *io)
{
    transfers_listen(io->transfers, NULL);
    vec_for_each (state, &io->threads)
        if (state->thread)
            disk_reads_deinit(&state->reads);
    vec_deinit(&io->threads);
    stats_destroy(io->kernel);
    io_row_destroy(io->focus);
    path_tree_deinit(&io->paths);
    io_table_deinit(&io->table);
    buffer_deinit(&io->label.name);
    free(io);
}

struct sink *io_sink(struct io *io)
{
    return &io->sink;
}
