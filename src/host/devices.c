#include "host/devices.h"

#include "base/clock.h"
#include "base/intern.h"
#include "host/network.h"
#include "host/procfs.h"
#include "model/event.h"

#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    DEVICE_LIMIT = 4096,
    SECTOR_SIZE = 512,
};

/* The numbers after a disk's name in /proc/diskstats: see the kernel's iostats.rst. */
enum {
    SECTORS_READ = 2,
    SECTORS_WRITTEN = 6,
    BUSY_MILLISECONDS = 9,
    DISK_FIELDS,
};

void devices_deinit(struct devices *devices)
{
    map_deinit_and_free(&devices->by_name);
    map_deinit(&devices->disks);
    vec_deinit(&devices->networks);
}

static uint64_t key_of(enum device_kind kind, uint64_t namespace, const char *name)
{
    uint64_t identity[] = {kind, namespace, hash_bytes(name, strlen(name))};
    return hash_bytes(identity, sizeof identity);
}

struct device *devices_named(struct devices *devices, enum device_kind kind, uint64_t namespace,
                             const char *name)
{
    struct device *device = map_get(&devices->by_name, key_of(kind, namespace, name));
    bool is_full = devices->by_name.count >= DEVICE_LIMIT;
    if (!device && is_full) {
        namespace = 0;
        name = "[other devices]";
        device = map_get(&devices->by_name, key_of(kind, namespace, name));
    }
    if (!device) {
        device = NEW(struct device);
        *device = (struct device){kind, intern(name), namespace, .is_several = is_full};
        map_put(&devices->by_name, key_of(kind, namespace, name), device);
    }
    return device;
}

void device_note_counters(struct device *device, struct device_counters counters)
{
    if (!device->has_counters)
        device->at_start = counters;
    device->latest = counters;
    device->has_counters = !device->is_several;
}

static struct device_counters activity_of(const struct device *device)
{
    const struct device_counters *from = &device->at_start, *to = &device->latest;
    return (struct device_counters){excess(to->read_bytes, from->read_bytes),
                                    excess(to->write_bytes, from->write_bytes),
                                    excess(to->busy_time, from->busy_time)};
}

static bool is_partition(dev_t number)
{
    char path[64];
    snprintf(path, sizeof path, "/sys/dev/block/%u:%u/partition", major(number), minor(number));
    return access(path, F_OK) == 0;
}

/* A partition's line follows its disk's. Returns the disk. */
static struct device *read_disk(struct devices *devices, char *line, struct device *previous)
{
    unsigned major_number = strtoul(line, &line, 10);
    dev_t number = makedev(major_number, strtoul(line, &line, 10));
    const char *name = strtok_r(line, " ", &line);
    if (!name)
        return previous;
    struct device *disk = map_get(&devices->disks, number);
    if (!disk) {
        disk = previous && is_partition(number) ? previous
                                                : devices_named(devices, DEVICE_DISK, 0, name);
        map_put(&devices->disks, number, disk);
    }
    uint64_t fields[DISK_FIELDS];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strtoull(line, &line, 10);
    if (strcmp(disk->name, name) == 0)
        device_note_counters(disk, (struct device_counters){fields[SECTORS_READ] * SECTOR_SIZE,
                                                            fields[SECTORS_WRITTEN] * SECTOR_SIZE,
                                                            fields[BUSY_MILLISECONDS] * NS_PER_MS});
    return disk;
}

static void sample_disks(struct devices *devices)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!buffer_add_file(&text, "/proc/diskstats"))
        return;
    struct device *disk = NULL;
    char *rest = (char *)buffer_text(&text);
    for (char *line; (line = strsep(&rest, "\n"));)
        disk = read_disk(devices, line, disk);
}

const struct device *devices_disk(struct devices *devices, dev_t number)
{
    if (!major(number))
        return NULL;
    if (!map_get(&devices->disks, number))
        sample_disks(devices);
    if (!map_get(&devices->disks, number)) {
        AUTO_FREE char *name = xasprintf("%u:%u", major(number), minor(number));
        map_put(&devices->disks, number, devices_named(devices, DEVICE_DISK, 0, name));
    }
    return map_get(&devices->disks, number);
}

void devices_sample(struct devices *devices)
{
    sample_disks(devices);
    vec_for_each (network, &devices->networks)
        network_sample(*network);
}

void devices_tell(struct devices *devices, struct sink *sink, uint64_t time)
{
    map_for_each (entry, &devices->by_name) {
        struct device *device = entry->value;
        sink_send(sink, &(struct event){
                            EVENT_DEVICE, time,
                            .device = &(struct device_activity){device, activity_of(device)}});
        device->at_start = device->latest;
        device->was_asked_speed = false;
    }
}
