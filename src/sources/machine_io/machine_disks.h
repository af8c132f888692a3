/*
 * Charges each request to a disk to a process.
 *
 * A read or a direct write belongs to the thread that queues it. Write-back does not: the kernel
 * says which file a thread is writing back, and that goes to whoever dirtied the file.
 */
#pragma once

#include "sources/machine_io/machine_account.h"

/* NULL if the kernel lacks what it needs. */
struct machine_disks *machine_disks_create(struct machine_account *account, struct error *error);
/* Takes NULL too. */
void machine_disks_destroy(struct machine_disks *disks);

/* It wants thread events, and the exits of these syscalls. */
void machine_disks_accept(struct machine_disks *disks, const struct event *event);
#define MACHINE_SYNC_CALLS "fsync", "fdatasync", "sync_file_range", "msync"
