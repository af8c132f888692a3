#include "views/io/machine/machine_io.h"

#include "views/io/machine/machine_disks.h"
#include "views/io/machine/machine_sockets.h"

struct machine_io {
    struct sink sink;
    struct devices devices;
    struct machine_account account;
    struct machine_disks *disks;
    struct machine_sockets *sockets;
};

bool machine_io_needs(const struct abi *abi, uint64_t number)
{
    static const char *const syncs[] = {MACHINE_SYNC_CALLS};
    const char *name = abi == abis[0] ? abi_syscall_name(abi, number) : NULL;
    for (size_t i = 0; name && i < COUNT_OF(syncs); i++)
        if (strcmp(syncs[i], name) == 0)
            return true;
    return name && machine_sockets_need(name);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct machine_io *io = CONTAINER_OF(sink, struct machine_io, sink);
    if (event->thread)
        machine_disks_accept(io->disks, event);
    machine_sockets_accept(io->sockets, event);
}

struct machine_io *machine_io_create(struct collector *collector, enum split_by by,
                                     struct error *error)
{
    struct machine_io *io = NEW(struct machine_io);
    *io = (struct machine_io){.sink = {accept_event}, .account = {collector, &io->devices, by}};
    if (!(io->disks = machine_disks_create(&io->account, error)) ||
        !(io->sockets = machine_sockets_create(&io->account, error))) {
        machine_io_destroy(io);
        return NULL;
    }
    collector_follow_threads(collector, &io->sink);
    devices_sample(&io->devices);
    return io;
}

void machine_io_destroy(struct machine_io *io)
{
    machine_sockets_destroy(io->sockets);
    machine_disks_destroy(io->disks);
    io_table_deinit(&io->account.table);
    devices_deinit(&io->devices);
    free(io);
}

struct sink *machine_io_sink(struct machine_io *io)
{
    return &io->sink;
}

struct io_totals machine_io_totals(struct machine_io *io)
{
    machine_sockets_settle(io->sockets);
    devices_sample(&io->devices);
    machine_balance(&io->account);
    return (struct io_totals){.table = &io->account.table, .devices = &io->devices};
}

void machine_io_reset(struct machine_io *io)
{
    io_table_clear(&io->account.table);
    devices_begin_period(&io->devices);
}
