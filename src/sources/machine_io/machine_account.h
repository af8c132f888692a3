/* Charges a device's traffic to a process, as EVENT_DEVICE_USE. */
#pragma once

#include "host/devices.h"
#include "model/transfer.h"
#include "sources/perf/collector.h"

struct io_user {
    pid_t pid;
    const char *comm; /* interned; its main thread's */
};

struct machine_account {
    struct collector *collector;
    struct devices *devices;
    struct sink *events;
};

struct io_user machine_user_of(const struct machine_account *account, const struct thread *thread);

void machine_charge(struct machine_account *account, const struct device *device,
                    struct io_user user, enum direction_of_transfer direction, uint64_t bytes);

/* Finds the tracepoint, and has the collector send its hits to `sink`. */
bool machine_watch(struct machine_account *account, const char *tracepoint, const char *filter,
                   struct sink *sink, struct error *error);
