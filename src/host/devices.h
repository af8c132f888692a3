/* Disks and network interfaces, with what the kernel counts for each, whoever caused it. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "model/device.h"

#include <sys/types.h>

struct network;
struct sink;

/* All zeroes is an empty one. */
struct devices {
    struct map by_name;
    struct map disks;               /* by device number, of partitions too */
    VEC(struct network *) networks; /* those in use: see host/network.h */
};

void devices_deinit(struct devices *devices);

/* Finds or adds it. Past a few thousand devices, all new ones are one. */
struct device *devices_named(struct devices *devices, enum device_kind kind, uint64_t namespace,
                             const char *name);

/* The disk that a block device is, or is a partition of. NULL for a number that none can have. */
const struct device *devices_disk(struct devices *devices, dev_t number);

/* Reads the counters of every disk, and of the interfaces of the networks in use. */
void devices_sample(struct devices *devices);
/* Sends EVENT_DEVICE for each, with what it did between the last call and the latest sample. */
void devices_tell(struct devices *devices, struct sink *sink, uint64_t time);

void device_note_counters(struct device *device, struct device_counters counters);
