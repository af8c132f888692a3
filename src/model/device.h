/* A disk or a network interface. It lasts as long as the source that told of it. */
#pragma once

#include "base/types.h"

enum device_kind {
    DEVICE_DISK,
    DEVICE_INTERFACE,
};

struct device_counters {
    uint64_t read_bytes, write_bytes; /* for an interface, received and sent */
    uint64_t busy_time;               /* of a disk */
};

struct device {
    enum device_kind kind;
    const char *name;   /* interned */
    uint64_t namespace; /* the inode of an interface's network namespace; 0 for xtrace's own */
    uint64_t speed;     /* of a link, in bytes a second each way; 0 if unknown */
    bool has_counters;  /* a network file system, for one, has none */
    bool is_several;    /* it stands for all those past the limit */

    /* For host/devices.h alone, and about the time since it last told of the device. */
    bool was_asked_speed;
    struct device_counters at_start, latest;
};

/* What the whole machine has done with a device, since the previous such event. */
struct device_activity {
    const struct device *device;
    struct device_counters counters;
};
