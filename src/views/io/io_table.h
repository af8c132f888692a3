/*
 * Amounts of I/O by file, pipe and socket, rolled up by disk and interface.
 *
 * Memory is bounded: at IO_ROW_LIMIT rows, the smaller half is merged into a row such as
 * "[other files]" for each scope and device. So totals, and the devices' rows, stay exact.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "model/transfer.h"
#include "report/histogram.h"

enum {
    IO_ROW_LIMIT = 4096
};

enum io_scope {
    IO_FILE,
    IO_PIPE,
    IO_SOCKET,
    IO_DISK,
    IO_INTERFACE,
};

/* "file", "pipe", "socket", "disk", "interface". */
const char *io_scope_name(enum io_scope scope);

/* One direction. */
struct io_flow {
    uint64_t bytes, calls;
    uint64_t time, longest;
    struct histogram *latency; /* NULL until the second call */
};

void io_flow_add_call(struct io_flow *flow, uint64_t duration);
void io_flow_add(struct io_flow *into, const struct io_flow *from);
uint64_t io_flow_percentile(const struct io_flow *flow, unsigned percent);

/* What tells one row from another. Names are the target's text: escape them. */
struct io_key {
    enum io_scope scope;
    const char *name;
    const char *peer;            /* the end of a socket's name, or NULL */
    const struct device *device; /* that it is on, or that it is; NULL if none */
    pid_t pid;                   /* 0 unless the rows are split by process */
    const char *comm;            /* interned; NULL unless they are split */
};

struct io_key io_key_of_device(const struct device *device);
bool io_keys_are_equal(const struct io_key *a, const struct io_key *b);

struct io_row {
    struct io_key key;
    struct io_flow flows[TRANSFER_DIRECTIONS];
    uint64_t errors;
    uint64_t fetched_bytes; /* read from the disk, read-ahead included; the rest was cached */
    bool is_merged;
    struct device_counters by_everyone; /* on its device, as of io_table_roll_up */
};

/* It copies the key's text. */
struct io_row *io_row_create(const struct io_key *key);
/* Takes NULL too. */
void io_row_destroy(struct io_row *row);

/* Whether `fetched_bytes` means anything. */
static inline bool io_row_tells_cache(const struct io_row *row)
{
    return row->key.device && row->key.device->kind == DEVICE_DISK;
}

static inline uint64_t io_row_bytes(const struct io_row *row)
{
    return row->flows[TRANSFER_READ].bytes + row->flows[TRANSFER_WRITE].bytes;
}

typedef VEC(struct io_row *) io_row_list;

/* What the user says that a device can do. */
struct io_capacity {
    const char *device;
    uint64_t bytes_per_second;
};

typedef VEC(struct io_capacity) io_capacity_list;

enum io_basis {
    IO_BASIS_UNKNOWN,
    IO_BASIS_STATED,
    IO_BASIS_LINK_SPEED,
    IO_BASIS_BUSY_TIME,
};

/* How much of a device was used. The percentages mean nothing if the basis is unknown. */
struct io_load {
    enum io_basis basis;
    uint64_t capacity;     /* bytes a second; 0 for busy time */
    double percent;        /* by the row */
    double device_percent; /* by everyone, if the device has counters */
};

/* For a row that has a device, over a period of `elapsed`. `stated` may be NULL. */
struct io_load io_load_of(const struct io_row *row, uint64_t elapsed,
                          const io_capacity_list *stated);

/* All zeroes is an empty one. */
struct io_table {
    struct map by_key;
    io_row_list rows;
    io_row_list devices;  /* made by io_table_roll_up */
    struct map activity;  /* a struct device_activity for each device */
    uint64_t merged_rows; /* in this period */
    size_t merges_at;     /* so many rows, once some are merged ones */
    uint64_t generation;  /* changes whenever rows are freed */
};

void io_table_deinit(struct io_table *table);
/* Forgets every row. */
void io_table_clear(struct io_table *table);

/* Finds or adds the row. It copies the key's text. */
struct io_row *io_table_row(struct io_table *table, const struct io_key *key);

void io_table_add_activity(struct io_table *table, const struct device_activity *activity);

/* Sums the rows into `devices`, and sorts both lists, with the most bytes first. */
void io_table_roll_up(struct io_table *table);
