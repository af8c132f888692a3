#include "views/io/io.h"

#include "base/intern.h"
#include "decode/operands.h"
#include "model/usage.h"
#include "views/profile/io_profile.h"

enum {
    FOCUSED_PATH_LIMIT = 50000,
    RECENT_ROWS = 4096,
};

/* Spares most transfers the hashing of a name. */
struct recent_row {
    uint64_t endpoint, generation;
    struct io_row *row;
};

struct io {
    struct sink sink;
    enum split_by by;
    struct io_table table;
    struct recent_row recent[RECENT_ROWS];

    uint64_t disk_bytes[TRANSFER_DIRECTIONS]; /* all that the kernel says reached the disks */
    uint64_t fetched_early;                   /* given to a file before that had counted it */
    struct transfer_counts counts;

    struct io_row *focus; /* or NULL */
    struct path_tree paths;
    VEC(VEC(path_id)) entered; /* by thread and depth */
};

static struct io_row *row_of(struct io *io, const struct event *event)
{
    static const enum io_scope scopes[] = {
        [CHANNEL_FILE] = IO_FILE, [CHANNEL_PIPE] = IO_PIPE, [CHANNEL_SOCKET] = IO_SOCKET};
    const struct endpoint *endpoint = event->moved->endpoint;
    pid_t pid = io->by == BY_PROCESS ? event->thread->pid : 0;
    const char *comm = io->by ? event->thread->comm : NULL;
    struct recent_row *recent = &io->recent[endpoint->id % RECENT_ROWS];
    if (recent->endpoint == endpoint->id && recent->generation == io->table.generation &&
        recent->row->key.pid == pid && recent->row->key.comm == comm)
        return recent->row;
    struct io_row *row =
        io_table_row(&io->table, &(struct io_key){scopes[endpoint->kind], endpoint->name,
                                                  endpoint->peer, endpoint->device, pid, comm});
    *recent = (struct recent_row){endpoint->id, io->table.generation, row};
    return row;
}

static path_id *entered_path(struct io *io, const struct thread *thread, const struct call *call)
{
    __auto_type paths = vec_slot(&io->entered, thread->index);
    return vec_slot(paths, call->depth);
}

static void enter_call(struct io *io, const struct event *entry)
{
    const struct callee *callee = entry->call->callee;
    bool has_stack = event_has_stack(entry) && callee->kind == CALL_SYSCALL &&
                     syscall_moves_data(callee->abi, callee->number);
    *entered_path(io, entry->thread, entry->call) =
        has_stack ? io_profile_path(&io->paths, PATH_ROOT, entry) : PATH_ROOT;
}

static void count_stack(struct io *io, const struct event *event)
{
    const struct moved_bytes *moved = event->moved;
    struct path_tree *paths = &io->paths;
    path_id path = *entered_path(io, event->thread, moved->call);
    if (path == PATH_ROOT)
        return;
    path_add(paths, path, IO_PROFILE_BYTES, moved->bytes);
    path_add(paths, path, moved->direction == TRANSFER_READ ? IO_PROFILE_READ : IO_PROFILE_WRITTEN,
             moved->bytes);
    if (!moved->continues_call) {
        path_add(paths, path, IO_PROFILE_CALLS, 1);
        path_add(paths, path, IO_PROFILE_TIME, moved->call->duration);
    }
}

static void add_transfer(struct io *io, const struct event *event)
{
    const struct moved_bytes *moved = event->moved;
    struct io_row *row = row_of(io, event);
    row->flows[moved->direction].bytes += moved->bytes;
    if (!moved->continues_call)
        io_flow_add_call(&row->flows[moved->direction], moved->call->duration);
    row->errors += moved->call->error != 0;
    if (io->focus && io_keys_are_equal(&io->focus->key, &row->key))
        count_stack(io, event);
}

static void add_use(struct io *io, const struct device_use *use)
{
    if (!use->bytes)
        return;
    struct io_key key = io_key_of_device(use->device);
    key.pid = io->by == BY_COMM ? 0 : use->pid;
    key.comm = use->comm;
    struct io_row *row = io_table_row(&io->table, &key);
    row->flows[use->direction].bytes += use->bytes;
    if (key.scope == IO_DISK && use->direction == TRANSFER_READ)
        row->fetched_bytes += use->bytes;
}

static void add_counts(struct transfer_counts *sum, const struct transfer_counts *counts)
{
    sum->asynchronous_requests += counts->asynchronous_requests;
    sum->mapped_bytes += counts->mapped_bytes;
    sum->unlisted_sockets += counts->unlisted_sockets;
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct io *io = CONTAINER_OF(sink, struct io, sink);
    switch (event->type) {
    case EVENT_TRANSFER:
        add_transfer(io, event);
        break;
    case EVENT_CALL_ENTER:
        enter_call(io, event);
        break;
    case EVENT_FETCHED:
        row_of(io, event)->fetched_bytes += event->moved->bytes;
        break;
    case EVENT_DEVICE:
        io_table_add_activity(&io->table, event->device);
        break;
    case EVENT_DEVICE_USE:
        add_use(io, event->device_use);
        break;
    case EVENT_TRANSFERS_COUNTED:
        add_counts(&io->counts, event->transfer_counts);
        break;
    default:
        io->disk_bytes[TRANSFER_READ] += event->usage->values[USAGE_BLOCKS_IN] * USAGE_BLOCK_SIZE;
        io->disk_bytes[TRANSFER_WRITE] += event->usage->values[USAGE_BLOCKS_OUT] * USAGE_BLOCK_SIZE;
    }
}

static struct device_counters charged_for(const struct io_table *table, const struct device *device)
{
    vec_for_each (row, &table->devices)
        if ((*row)->key.device == device)
            return (struct device_counters){(*row)->flows[TRANSFER_READ].bytes,
                                            (*row)->flows[TRANSFER_WRITE].bytes};
    return (struct device_counters){0};
}

void io_balance(struct io *io)
{
    const char *nobody = intern("[unattributed]");
    io_table_roll_up(&io->table);
    map_for_each (entry, &io->table.activity) {
        const struct device_activity *all = entry->value;
        if (!all->counters.read_bytes && !all->counters.write_bytes)
            continue;
        struct device_counters charged = charged_for(&io->table, all->device);
        add_use(io, &(struct device_use){all->device, 0, nobody, TRANSFER_READ,
                                         excess(all->counters.read_bytes, charged.read_bytes)});
        add_use(io, &(struct device_use){all->device, 0, nobody, TRANSFER_WRITE,
                                         excess(all->counters.write_bytes, charged.write_bytes)});
    }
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
    io_table_roll_up(&io->table);
    uint64_t written = 0;
    vec_for_each (row, &io->table.devices)
        written += (*row)->key.scope == IO_DISK ? (*row)->flows[TRANSFER_WRITE].bytes : 0;
    return (struct io_totals){
        .table = &io->table,
        .unattributed = {{excess(io->disk_bytes[TRANSFER_READ], fetched_by_calls(io)),
                          excess(io->disk_bytes[TRANSFER_WRITE], written)},
                         io->counts.asynchronous_requests,
                         io->counts.mapped_bytes},
        .unlisted_sockets = io->counts.unlisted_sockets,
    };
}

void io_reset(struct io *io)
{
    io->fetched_early = excess(fetched_by_calls(io), io->disk_bytes[TRANSFER_READ]);
    memset(io->disk_bytes, 0, sizeof io->disk_bytes);
    io->counts = (struct transfer_counts){0};
    io_table_clear(&io->table);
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

struct io *io_create(enum split_by by)
{
    struct io *io = NEW(struct io);
    io->sink.accept = accept_event;
    io->by = by;
    path_tree_init(&io->paths, FOCUSED_PATH_LIMIT);
    return io;
}

void io_destroy(struct io *io)
{
    vec_for_each (paths, &io->entered)
        vec_deinit(paths);
    vec_deinit(&io->entered);
    io_row_destroy(io->focus);
    path_tree_deinit(&io->paths);
    io_table_deinit(&io->table);
    free(io);
}

struct sink *io_sink(struct io *io)
{
    return &io->sink;
}
