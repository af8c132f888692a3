/* The descriptions of transfers, devices, counters and memory. */
#include "model/region.h"
#include "model/transfer.h"
#include "model/usage.h"
#include "sources/recording/stored.h"
#include "sources/recording/stored_facts.h"
#include "sources/recording/unpacker.h"

#define T enum device_kind
static const struct stored_word device_kinds[] = {
    {"disk", DEVICE_DISK}, {"interface", DEVICE_INTERFACE}, {0}};
#undef T

/* Views know a device by its address. */
struct stored_device {
    struct device device;
    uint64_t id;
};

static uint64_t identify_device(const void *object)
{
    const struct device *device = object;
    uint64_t parts[] = {(uintptr_t)device, (uintptr_t)device->name, device->speed,
                        device->has_counters};
    return hash_bytes(parts, sizeof parts);
}

static void store_device(const void *object, void *stored)
{
    *(struct stored_device *)stored =
        (struct stored_device){*(const struct device *)object, (uintptr_t)object};
}

static const void *restore_device(struct unpacker *unpacker, void *stored)
{
    const struct stored_device *read = stored;
    struct device *device = map_get(&unpacker->devices, read->id);
    if (!device)
        map_put(&unpacker->devices, read->id, device = NEW(struct device));
    *device = read->device;
    return device;
}

/* Only the source uses `was_asked_speed`, `at_start` and `latest`. */
#define T struct stored_device /* with struct device */
static STORED_TYPE(device_type,
                   FIELDS(NUMBER("id", id), ENUM("kind", device.kind, device_kinds),
                          NAME("name", device.name, NEVER_ABSENT),
                          NUMBER("namespace", device.namespace), NUMBER("speed", device.speed),
                          NUMBER("has_counters", device.has_counters),
                          NUMBER("several", device.is_several)),
                   identify_device, store_device, restore_device);
#undef T

#define T struct device_activity /* with struct device_counters */
STORED_TYPE(device_activity_type, FIELDS(SHARED("device", device, device_type, NEVER_ABSENT),
                                         NUMBER("read_bytes", counters.read_bytes),
                                         NUMBER("write_bytes", counters.write_bytes),
                                         NUMBER("busy_time", counters.busy_time)));
#undef T

#define T enum direction_of_transfer /* TRANSFER_DIRECTIONS is their count */
static const struct stored_word directions[] = {
    {"read", TRANSFER_READ}, {"write", TRANSFER_WRITE}, {0}};
#undef T

#define T enum channel_kind
static const struct stored_word channel_kinds[] = {
    {"file", CHANNEL_FILE}, {"pipe", CHANNEL_PIPE}, {"socket", CHANNEL_SOCKET}, {0}};
#undef T

static uint64_t identify_endpoint(const void *object)
{
    return ((const struct endpoint *)object)->id;
}

#define T struct endpoint
static STORED_TYPE(endpoint_type,
                   FIELDS(NUMBER("id", id), ENUM("kind", kind, channel_kinds),
                          STRING("name", name, NEVER_ABSENT), STRING("peer", peer, 0),
                          SHARED("device", device, device_type, 0)),
                   .identity = identify_endpoint);
#undef T

/* The exit comes later, so this is what the running call does not have yet. */
typedef struct call ending_call;
#define T ending_call
static STORED_TYPE(ending_type, FIELDS(NUMBER("duration", duration), NUMBER("error", error)));
#undef T

#define T struct moved_bytes
STORED_TYPE(moved_type,
            FIELDS(SHARED("endpoint", endpoint, endpoint_type, NEVER_ABSENT),
                   NUMBER("bytes", bytes), ENUM("direction", direction, directions),
                   POINTER("call", call, ending_type, 0), NUMBER("continues", continues_call)));
#undef T

#define T struct transfer_counts
STORED_TYPE(transfer_counts_type, FIELDS(TABLE("messages", messages, directions, STORED_UNSIGNED),
                                         NUMBER("asynchronous_requests", asynchronous_requests),
                                         NUMBER("mapped_bytes", mapped_bytes),
                                         NUMBER("unlisted_sockets", unlisted_sockets)));
#undef T

#define T struct device_use
STORED_TYPE(device_use_type,
            FIELDS(SHARED("device", device, device_type, NEVER_ABSENT), NUMBER("pid", pid),
                   NAME("comm", comm, NEVER_ABSENT), ENUM("direction", direction, directions),
                   NUMBER("bytes", bytes)));
#undef T

#define T enum usage_counter /* USAGE_FIRST_LEVEL is one of the others */
static const struct stored_word usage_counters[] = {
    {"user_time", USAGE_USER_TIME},
    {"system_time", USAGE_SYSTEM_TIME},
    {"queue_time", USAGE_QUEUE_TIME},
    {"syscalls", USAGE_SYSCALLS},
    {"minor_faults", USAGE_MINOR_FAULTS},
    {"major_faults", USAGE_MAJOR_FAULTS},
    {"blocks_in", USAGE_BLOCKS_IN},
    {"blocks_out", USAGE_BLOCKS_OUT},
    {"voluntary_switches", USAGE_VOLUNTARY_SWITCHES},
    {"involuntary_switches", USAGE_INVOLUNTARY_SWITCHES},
    {"messages_received", USAGE_MESSAGES_RECEIVED},
    {"messages_sent", USAGE_MESSAGES_SENT},
    {"stops", USAGE_STOPS},
    {"threads", USAGE_THREADS},
    {"descriptors", USAGE_DESCRIPTORS},
    {"rss", USAGE_RSS},
    {"peak_rss", USAGE_PEAK_RSS},
    {0}};
#undef T

#define T struct usage
STORED_TYPE(usage_type, FIELDS(TABLE("values", values, usage_counters, STORED_UNSIGNED)));
#undef T

#define T enum region_kind
static const struct stored_word region_kinds[] = {{"mmap", REGION_MMAP},
                                                  {"heap", REGION_HEAP},
                                                  {"stack", REGION_STACK},
                                                  {"libraries", REGION_LIBRARIES},
                                                  {"shared", REGION_SHARED},
                                                  {"program", REGION_PROGRAM},
                                                  {0}};
#undef T

#define T struct memory_usage
static STORED_TYPE(memory_usage_type, FIELDS(NUMBER("size", size), NUMBER("rss", rss),
                                             NUMBER("pss", pss), NUMBER("swap", swap)));
#undef T

#define T struct region
static STORED_TYPE(region_type,
                   FIELDS(ENUM("kind", kind, region_kinds), NAME("name", name, NEVER_ABSENT),
                          NUMBER("tid", tid), STRUCT("usage", usage, memory_usage_type),
                          VECTOR("ranges", ranges, STORED_STRUCT, .type = &range_type)));
#undef T

#define T struct process_regions
STORED_TYPE(regions_type,
            FIELDS(NUMBER("pid", pid), NAME("comm", comm, NEVER_ABSENT), NUMBER("ended", has_ended),
                   VECTOR("regions", regions, STORED_STRUCT, .type = &region_type),
                   TABLE("kinds", kinds, region_kinds, STORED_STRUCT, .type = &memory_usage_type),
                   STRUCT("total", total, memory_usage_type),
                   STRUCT("tracer", tracer, memory_usage_type),
                   NUMBER("unattributed", unattributed)));
#undef T

#define T struct mapped_range
static STORED_TYPE(mapped_range_type,
                   FIELDS(STRUCT("range", range, range_type), NUMBER("accessible", is_accessible),
                          NUMBER("break_area", is_break_area)));
#undef T

#define T struct mapped_ranges
STORED_TYPE(mappings_type, FIELDS(VECTOR("list", list, STORED_STRUCT, .type = &mapped_range_type)));
#undef T
