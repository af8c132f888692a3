#include "views/io/machine/machine_account.h"

#include "base/intern.h"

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
    struct io_key key = io_key_of_device(device);
    key.pid = account->by == BY_COMM ? 0 : user.pid;
    key.comm = user.comm;
    struct io_row *row = io_table_row(&account->table, &key);
    row->flows[direction].bytes += bytes;
    if (key.scope == IO_DISK && direction == TRANSFER_READ)
        row->fetched_bytes += bytes;
}

static struct device_counters charged_for(const struct io_table *table, const struct device *device)
{
    vec_for_each (row, &table->devices)
        if ((*row)->key.device == device)
            return (struct device_counters){(*row)->flows[TRANSFER_READ].bytes,
                                            (*row)->flows[TRANSFER_WRITE].bytes};
    return (struct device_counters){0};
}

void machine_balance(struct machine_account *account)
{
    const struct io_user nobody = {0, intern("[unattributed]")};
    io_table_roll_up(&account->table);
    map_for_each (entry, &account->devices->by_name) {
        const struct device *device = entry->value;
        struct device_counters all = device_activity(device);
        if (!all.read_bytes && !all.write_bytes)
            continue;
        struct device_counters charged = charged_for(&account->table, device);
        machine_charge(account, device, nobody, TRANSFER_READ,
                       excess(all.read_bytes, charged.read_bytes));
        machine_charge(account, device, nobody, TRANSFER_WRITE,
                       excess(all.write_bytes, charged.write_bytes));
    }
    io_table_roll_up(&account->table);
}

bool machine_watch(struct machine_account *account, const char *tracepoint, const char *filter,
                   struct sink *sink, struct error *error)
{
    const struct kernel_event *event = tracepoint_find(tracepoint, error);
    if (event)
        collector_watch(account->collector, &(struct watch){event, sink, filter});
    return event != NULL;
}
