/* The whole machine's I/O table: a row for each device and process that used it. */
#pragma once

#include "sources/perf/collector.h"
#include "views/io/io_table.h"
#include "views/summary/summary.h"

struct io_user {
    pid_t pid;
    const char *comm; /* interned; its main thread's */
};

struct machine_account {
    struct collector *collector;
    struct devices *devices;
    enum split_by by; /* process or comm */
    struct io_table table;
};

struct io_user machine_user_of(const struct machine_account *account, const struct thread *thread);

void machine_charge(struct machine_account *account, const struct device *device,
                    struct io_user user, enum direction_of_transfer direction, uint64_t bytes);

/* Charges "[unattributed]" with the rest of what each device has counted in the period. */
void machine_balance(struct machine_account *account);

/* Finds the tracepoint, and has the collector send its hits to `sink`. */
bool machine_watch(struct machine_account *account, const char *tracepoint, const char *filter,
                   struct sink *sink, struct error *error);
