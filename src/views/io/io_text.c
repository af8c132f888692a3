#include "base/clock.h"
#include "report/color.h"
#include "report/escape.h"
#include "report/paths/path_parts.h"
#include "report/timestamp.h"
#include "views/io/io_report.h"

#include <inttypes.h>

enum {
    DEFAULT_ROWS = 20,
    DEFAULT_USERS = 10,
    WIDTH = 9,
};

struct io_row io_unattributed_row(const struct io_unattributed *unattributed)
{
    return (struct io_row){
        {IO_DISK, "[unattributed]"},
        {{unattributed->disk_bytes[TRANSFER_READ]}, {unattributed->disk_bytes[TRANSFER_WRITE]}}};
}

static void add_cell(struct buffer *out, const char *text)
{
    buffer_printf(out, "%*s ", WIDTH, text);
}

static void add_amount(struct buffer *out, uint64_t amount, enum metric_unit unit)
{
    add_cell(out, amount_text(amount, unit).text);
}

/* The last is the name's, and ends the list with NULL. */
static void write_heading(struct stream *stream, const char *const *titles)
{
    struct buffer *out = &stream->text;
    color_set(out, stream->color, SGR_BOLD);
    for (; titles[1]; titles++)
        add_cell(out, *titles);
    buffer_printf(out, " %s", *titles);
    color_set(out, stream->color, SGR_RESET);
    buffer_add_char(out, '\n');
}

static void add_bytes(struct buffer *out, const struct io_report *report, const struct io_row *row)
{
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++)
        add_amount(out, row->flows[side].bytes, UNIT_BYTES);
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++)
        add_amount(out, per_second(row->flows[side].bytes, report->elapsed), UNIT_BYTES);
    if (!report->is_of_machine)
        add_cell(out,
                 io_row_tells_cache(row) ? amount_text(row->fetched_bytes, UNIT_BYTES).text : "-");
}

static void add_percent(struct buffer *out, bool is_known, double percent)
{
    if (is_known)
        buffer_printf(out, "%*.1f%% ", WIDTH - 1, percent);
    else
        add_cell(out, "-");
}

static void add_capacity(struct buffer *out, const struct device *device, struct io_load load)
{
    static const char *const bits[] = {"bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s", NULL};
    if (load.basis == IO_BASIS_UNKNOWN)
        buffer_add(out, "capacity unknown");
    else if (load.basis == IO_BASIS_BUSY_TIME)
        buffer_add(out, "by busy time");
    else if (device->kind == DEVICE_INTERFACE)
        buffer_printf(out, "of %s", scaled_text(load.capacity * 8, 1000, bits).text);
    else
        buffer_printf(out, "of %s/s", amount_text(load.capacity, UNIT_BYTES).text);
    if (load.basis == IO_BASIS_STATED)
        buffer_add(out, ", as stated");
}

static void write_device(struct buffer *out, const struct io_report *report,
                         const struct io_row *row)
{
    const struct device *device = row->key.device;
    struct io_load load = io_load_of(row, report->elapsed, report->capacities);
    add_bytes(out, report, row);
    if (!report->is_of_machine)
        add_percent(out, load.basis, load.percent);
    add_percent(out, load.basis && device->has_counters, load.device_percent);
    buffer_printf(out, " %s ", io_scope_name(row->key.scope));
    escape_text(out, row->key.name);
    if (device->namespace)
        buffer_printf(out, " in net:[%" PRIu64 "]", device->namespace);
    buffer_add(out, " (");
    add_capacity(out, device, load);
    buffer_add(out, ")\n");
}

static void write_devices(struct stream *stream, const struct io_report *report)
{
    struct buffer *out = &stream->text;
    struct io_row rest = io_unattributed_row(&report->totals.unattributed);
    if (!report->totals.table->devices.count && !io_row_bytes(&rest))
        return;
    write_heading(stream, (const char *const[]){"read", "written", "read/s", "written/s",
                                                "from disk", "share", "all users", "device", NULL});
    vec_for_each (row, &report->totals.table->devices)
        write_device(out, report, *row);
    if (io_row_bytes(&rest)) {
        add_bytes(out, report, &rest);
        add_cell(out, "-");
        add_cell(out, "-");
        buffer_printf(out, " disk %s\n", rest.key.name);
    }
    buffer_add_char(out, '\n');
}

static void add_user(struct buffer *out, const struct io_key *key)
{
    if (key->comm)
        escape_text(out, key->comm);
    if (key->pid)
        buffer_printf(out, " (%d)", key->pid);
}

static void write_row(struct buffer *out, const struct io_report *report, const struct io_row *row)
{
    struct io_flow both = {0};
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++)
        io_flow_add(&both, &row->flows[side]);
    add_bytes(out, report, row);
    add_amount(out, both.calls, UNIT_COUNT);
    add_amount(out, io_flow_percentile(&both, 50), UNIT_NANOSECONDS);
    add_amount(out, io_flow_percentile(&both, 99), UNIT_NANOSECONDS);
    free(both.latency);
    buffer_add_char(out, ' ');
    add_user(out, &row->key);
    buffer_add(out, row->key.comm ? ": " : "");
    escape_text(out, row->key.name);
    buffer_add_char(out, '\n');
}

static void write_rows(struct stream *stream, const struct io_report *report)
{
    const io_row_list *rows = &report->totals.table->rows;
    size_t count = min_u64(rows->count, report->top ? report->top : DEFAULT_ROWS);
    if (count)
        write_heading(stream,
                      (const char *const[]){"read", "written", "read/s", "written/s", "from disk",
                                            "calls", "p50", "p99", "file, pipe or socket", NULL});
    else
        buffer_add(&stream->text, "No call read or wrote anything.\n");
    for (size_t i = 0; i < count; i++) {
        write_row(&stream->text, report, rows->items[i]);
        stream_commit(stream);
    }
    if (count < rows->count)
        buffer_printf(&stream->text, "and %zu more; --top N shows them\n", rows->count - count);
}

static void explain_unattributed(struct buffer *out, const struct io_unattributed *rest)
{
    bool reached_disk = rest->disk_bytes[TRANSFER_READ] || rest->disk_bytes[TRANSFER_WRITE];
    if (reached_disk)
        buffer_add(out, "Unattributed disk traffic is mapped files, io_uring, metadata, and the "
                        "rest of each page written.\n");
    if (rest->mapped_bytes)
        buffer_printf(out, "Not counted by file: %s that was mapped.\n",
                      amount_text(rest->mapped_bytes, UNIT_BYTES).text);
    if (rest->asynchronous_requests)
        buffer_printf(out, "Not counted by file or socket: io_uring and AIO requests (%s).\n",
                      amount_text(rest->asynchronous_requests, UNIT_COUNT).text);
}

static void write_users(struct buffer *out, const struct io_report *report,
                        const struct device *device)
{
    size_t count = 0, limit = report->top ? report->top : DEFAULT_USERS;
    vec_for_each (row, &report->totals.table->rows) {
        if ((*row)->key.device != device || ++count > limit)
            continue;
        struct io_load load = io_load_of(*row, report->elapsed, report->capacities);
        add_bytes(out, report, *row);
        add_percent(out, load.basis, load.percent);
        buffer_add(out, "   ");
        add_user(out, &(*row)->key);
        buffer_add_char(out, '\n');
    }
    if (count > limit)
        buffer_printf(out, "and %zu more; --top N shows them\n", count - limit);
}

static void write_machine(struct stream *stream, const struct io_report *report)
{
    const io_row_list *devices = &report->totals.table->devices;
    if (devices->count)
        write_heading(stream, (const char *const[]){"read", "written", "read/s", "written/s",
                                                    "share", "device and process", NULL});
    else
        buffer_add(&stream->text, "No disk or interface was used.\n");
    vec_for_each (row, devices) {
        write_device(&stream->text, report, *row);
        write_users(&stream->text, report, (*row)->key.device);
        stream_commit(stream);
    }
}

void io_write_text(struct stream *stream, const struct io_report *report)
{
    if (report->is_of_machine) {
        write_machine(stream, report);
        return;
    }
    write_devices(stream, report);
    write_rows(stream, report);
    explain_unattributed(&stream->text, &report->totals.unattributed);
}
