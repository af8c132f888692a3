/* Which processes use each disk and network interface, from the kernel's tracepoints. */
#include "sources/source.h"
#include "base/clock.h"
#include "sources/machine_io/machine_disks.h"
#include "sources/machine_io/machine_sockets.h"

struct machine_io {
    struct source source;
    struct sink sink;
    struct devices devices;
    struct machine_account account;
    struct machine_disks *disks;
    struct machine_sockets *sockets;
};

/* So few are needed that the kernel can pick them out. */
static bool is_watched(const struct abi *abi, uint64_t number)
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

static void measure(struct source *source)
{
    struct machine_io *io = CONTAINER_OF(source, struct machine_io, source);
    machine_sockets_settle(io->sockets);
    devices_sample(&io->devices);
    devices_tell(&io->devices, io->account.events, clock_now());
}

static void stop(struct source *source)
{
    machine_sockets_stop(CONTAINER_OF(source, struct machine_io, source)->sockets);
}

static void destroy(struct source *source)
{
    struct machine_io *io = CONTAINER_OF(source, struct machine_io, source);
    machine_sockets_destroy(io->sockets);
    machine_disks_destroy(io->disks);
    devices_deinit(&io->devices);
    free(io);
}

static struct source *create(struct source_context *context, const struct needs *needs UNUSED,
                             struct error *error)
{
    struct machine_io *io = NEW(struct machine_io);
    *io = (struct machine_io){
        .source = {.sink = &io->sink,
                   .events = EVENT_BIT(EVENT_CALL_EXIT) | EVENT_BIT(EVENT_IDLE),
                   .measure = measure,
                   .stop = stop,
                   .destroy = destroy},
        .sink = {accept_event},
        .account = {context->collector, &io->devices, context->events},
    };
    if (!(io->disks = machine_disks_create(&io->account, error)) ||
        !(io->sockets = machine_sockets_create(&io->account, error))) {
        destroy(&io->source);
        return NULL;
    }
    collector_follow_threads(context->collector, &io->sink);
    devices_sample(&io->devices);
    return &io->source;
}

static bool is_needed(const struct needs *needs, const struct source_context *context UNUSED)
{
    return needs->facts & FACT_DEVICE_USE;
}

static void need_calls(const struct needs *needs UNUSED, bool is_machine UNUSED,
                       struct call_needs *calls)
{
    syscall_set_add_if(&calls->syscalls, is_watched);
}

const struct source_type machine_io_source = {is_needed, need_calls, create};
