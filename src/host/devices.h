/* Disks and network interfaces, with what the kernel counts for each, whoever caused it. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

#include <sys/types.h>

enum device_kind {
    DEVICE_DISK,
    DEVICE_INTERFACE,
};

struct device_counters {
    uint64_t read_bytes, write_bytes; /* for an interface, received and sent */
    uint64_t busy_time;               /* of a disk */
};

/* It lasts as long as the `struct devices` that it came from. */
struct device {
    enum device_kind kind;
    const char *name;     /* interned */
    uint64_t namespace;   /* the inode of an interface's network namespace; 0 for xtrace's own */
    uint64_t speed;       /* of a link, in bytes a second each way; 0 if unknown */
    bool has_counters;    /* a network file system, for one, has none */
    bool is_several;      /* it stands for all those past the limit */
    bool was_asked_speed; /* in this period */
    struct device_counters at_start, latest; /* of the period */
};

struct network;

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

bool devices_have(const struct devices *devices, const char *name);

/* The disk that a block device is, or is a partition of. NULL for a number that none can have. */
const struct device *devices_disk(struct devices *devices, dev_t number);

/* Reads the counters of every disk, and of the interfaces of the networks in use. */
void devices_sample(struct devices *devices);
/* The next period starts at the latest sample. */
void devices_begin_period(struct devices *devices);

void device_note_counters(struct device *device, struct device_counters counters);

/* What everyone did in the period. */
struct device_counters device_activity(const struct device *device);
