#include "sources/machine_io/machine_account.h"

#include "base/clock.h"

struct io_user machine_user_of(const struct machine_account *account, const struct thread *thread)
{
    const struct thread *leader = collector_thread(account->collector, thread->pid);
    return (struct io_user){thread->pid, (leader ? leader : thread)->comm};
}

void machine_charge(struct machine_account *account, const struct device *device,
                    struct io_user user, enum direction_of_transfer direction, uint64_t bytes)
{
    if (!bytes || !device)
        return;
    struct device_use use = {device, user.pid, user.comm, direction, bytes};
    sink_send(account->events, &(struct event){EVENT_DEVICE_USE, clock_now(), .device_use = &use});
}

bool machine_watch(struct machine_account *account, const char *tracepoint, const char *filter,
                   struct sink *sink, struct error *error)
{
    const struct kernel_event *event = tracepoint_find(tracepoint, error);
    if (event)
        collector_watch(account->collector, &(struct watch){event, sink, filter});
    return event != NULL;
}
