#include "views/io/io_table.h"

#include "base/clock.h"
#include "base/intern.h"

const char *io_scope_name(enum io_scope scope)
{
    static const char *const names[] = {"file", "pipe", "socket", "disk", "interface"};
    return names[scope];
}

static uint64_t hash_key(const struct io_key *key)
{
    uint64_t identity[] = {key->scope, (uintptr_t)key->device, (uint64_t)key->pid,
                           (uintptr_t)key->comm, hash_bytes(key->name, strlen(key->name))};
    return hash_bytes(identity, sizeof identity);
}

bool io_keys_are_equal(const struct io_key *a, const struct io_key *b)
{
    return a->scope == b->scope && a->device == b->device && a->pid == b->pid &&
           a->comm == b->comm && strcmp(a->name, b->name) == 0;
}

struct io_key io_key_of_device(const struct device *device)
{
    return (struct io_key){device->kind == DEVICE_DISK ? IO_DISK : IO_INTERFACE, device->name,
                           .device = device};
}

struct io_row *io_row_create(const struct io_key *key)
{
    size_t size = strlen(key->name) + 1;
    struct io_row *row = xcalloc(1, sizeof *row + size);
    row->key = *key;
    row->key.name = memcpy(row + 1, key->name, size);
    row->key.peer = key->peer ? row->key.name + (key->peer - key->name) : NULL;
    return row;
}

void io_row_destroy(struct io_row *row)
{
    if (!row)
        return;
    free(row->flows[TRANSFER_READ].latency);
    free(row->flows[TRANSFER_WRITE].latency);
    free(row);
}

static void clear_list(io_row_list *rows)
{
    vec_for_each (row, rows)
        io_row_destroy(*row);
    vec_deinit(rows);
}

/* The hash of the key, or the next free number after it. */
static uint64_t place_of(const struct map *index, const struct io_key *key)
{
    uint64_t place = hash_key(key);
    for (const struct io_row *row; (row = map_get(index, place)); place++)
        if (io_keys_are_equal(&row->key, key))
            break;
    return place;
}

static struct io_row *find_or_add(struct map *index, io_row_list *rows, const struct io_key *key)
{
    uint64_t place = place_of(index, key);
    struct io_row *row = map_get(index, place);
    if (!row) {
        map_put(index, place, row = io_row_create(key));
        vec_push(rows, row);
    }
    return row;
}

/* Most rows of a big table see one call each way, and need no histogram. */
static struct histogram *latency_of(struct io_flow *flow)
{
    if (!flow->latency) {
        flow->latency = NEW(struct histogram);
        if (flow->calls)
            histogram_add(flow->latency, flow->longest);
    }
    return flow->latency;
}

void io_flow_add_call(struct io_flow *flow, uint64_t duration)
{
    if (flow->calls)
        histogram_add(latency_of(flow), duration);
    flow->calls++;
    flow->time += duration;
    flow->longest = max_u64(flow->longest, duration);
}

uint64_t io_flow_percentile(const struct io_flow *flow, unsigned percent)
{
    return flow->latency ? min_u64(histogram_percentile(flow->latency, percent), flow->longest)
                         : flow->longest;
}

void io_flow_add(struct io_flow *into, const struct io_flow *from)
{
    into->bytes += from->bytes;
    if (from->latency) {
        histogram_merge(latency_of(into), from->latency);
        into->calls += from->calls;
        into->time += from->time;
        into->longest = max_u64(into->longest, from->longest);
    } else if (from->calls) {
        io_flow_add_call(into, from->longest);
    }
}

static void add_row(struct io_row *into, const struct io_row *from)
{
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++)
        io_flow_add(&into->flows[side], &from->flows[side]);
    into->errors += from->errors;
    into->fetched_bytes += from->fetched_bytes;
}

static int compare_rows(const void *a, const void *b)
{
    const struct io_row *first = *(struct io_row *const *)a, *second = *(struct io_row *const *)b;
    int order = compare_u64(io_row_bytes(second), io_row_bytes(first));
    return order ? order : strcmp(first->key.name, second->key.name);
}

static struct io_key merged_key(const struct io_key *key)
{
    static const char *const names[] = {"[other files]", "[other pipes]", "[other sockets]"};
    if (key->scope < COUNT_OF(names))
        return (struct io_key){key->scope, names[key->scope], .device = key->device};
    return (struct io_key){key->scope, key->name, .device = key->device,
                           .comm = intern("[other processes]")};
}

static void merge_smaller_half(struct io_table *table)
{
    io_row_list all = table->rows;
    vec_sort(&all, compare_rows);
    table->rows = (io_row_list){0};
    map_deinit(&table->by_key);
    for (size_t i = 0; i < all.count; i++) {
        struct io_row *row = all.items[i];
        if (row->is_merged || i < IO_ROW_LIMIT / 2) {
            map_put(&table->by_key, place_of(&table->by_key, &row->key), row);
            vec_push(&table->rows, row);
            all.items[i] = NULL;
        }
    }
    vec_for_each (row, &all) {
        if (!*row)
            continue;
        struct io_key key = merged_key(&(*row)->key);
        struct io_row *merged = find_or_add(&table->by_key, &table->rows, &key);
        merged->is_merged = true;
        add_row(merged, *row);
        table->merged_rows++;
    }
    clear_list(&all);
    table->merges_at = table->rows.count + IO_ROW_LIMIT / 2;
    table->generation++;
}

struct io_row *io_table_row(struct io_table *table, const struct io_key *key)
{
    if (table->rows.count >= max_u64(table->merges_at, IO_ROW_LIMIT))
        merge_smaller_half(table);
    return find_or_add(&table->by_key, &table->rows, key);
}

void io_table_add_activity(struct io_table *table, const struct device_activity *activity)
{
    struct device_activity *sum = map_get(&table->activity, (uintptr_t)activity->device);
    if (!sum)
        map_put(&table->activity, (uintptr_t)activity->device, sum = NEW(struct device_activity));
    sum->device = activity->device;
    sum->counters.read_bytes += activity->counters.read_bytes;
    sum->counters.write_bytes += activity->counters.write_bytes;
    sum->counters.busy_time += activity->counters.busy_time;
}

void io_table_roll_up(struct io_table *table)
{
    CLEANUP(map_deinit) struct map index = {0};
    clear_list(&table->devices);
    vec_for_each (row, &table->rows) {
        const struct device *device = (*row)->key.device;
        if (!device)
            continue;
        struct io_key key = io_key_of_device(device);
        struct io_row *sum = find_or_add(&index, &table->devices, &key);
        const struct device_activity *all = map_get(&table->activity, (uintptr_t)device);
        add_row(sum, *row);
        if (all)
            sum->by_everyone = (*row)->by_everyone = all->counters;
    }
    vec_sort(&table->rows, compare_rows);
    vec_sort(&table->devices, compare_rows);
}

void io_table_clear(struct io_table *table)
{
    map_deinit(&table->by_key);
    map_deinit_and_free(&table->activity);
    clear_list(&table->rows);
    clear_list(&table->devices);
    *table = (struct io_table){.generation = table->generation + 1};
}

void io_table_deinit(struct io_table *table)
{
    io_table_clear(table);
}

static uint64_t stated_capacity(const struct device *device, const io_capacity_list *stated)
{
    uint64_t capacity = 0;
    if (stated)
        vec_for_each (item, stated)
            if (strcmp(item->device, device->name) == 0)
                capacity = item->bytes_per_second;
    return capacity;
}

/* A link carries each way at full speed; a disk shares its own between the two. */
static double demand(const struct device *device, uint64_t read_bytes, uint64_t write_bytes)
{
    return (double)(device->kind == DEVICE_DISK ? read_bytes + write_bytes
                                                : max_u64(read_bytes, write_bytes));
}

struct io_load io_load_of(const struct io_row *row, uint64_t elapsed,
                          const io_capacity_list *stated)
{
    const struct device *device = row->key.device;
    struct device_counters all = row->by_everyone;
    bool is_disk = device->kind == DEVICE_DISK;
    double own = demand(device, is_disk ? row->fetched_bytes : row->flows[TRANSFER_READ].bytes,
                        row->flows[TRANSFER_WRITE].bytes);
    double everyone = demand(device, all.read_bytes, all.write_bytes);
    uint64_t capacity = stated_capacity(device, stated);
    elapsed = max_u64(elapsed, 1);
    if (capacity || device->speed) {
        struct io_load load = {capacity ? IO_BASIS_STATED : IO_BASIS_LINK_SPEED,
                               capacity ? capacity : device->speed};
        double possible = (double)load.capacity * (double)elapsed / NS_PER_SECOND;
        load.percent = 100 * own / possible;
        load.device_percent = 100 * everyone / possible;
        return load;
    }
    if (!is_disk || !device->has_counters)
        return (struct io_load){IO_BASIS_UNKNOWN};
    /* What is still waiting to be written back has not made the disk busy. */
    double served = demand(device, min_u64(row->fetched_bytes, all.read_bytes),
                           min_u64(row->flows[TRANSFER_WRITE].bytes, all.write_bytes));
    double busy = 100 * (double)min_u64(all.busy_time, elapsed) / (double)elapsed;
    return (struct io_load){IO_BASIS_BUSY_TIME, 0, everyone ? busy * served / everyone : 0, busy};
}
