#include "views/io/io_report.h"

#include "base/clock.h"
#include "report/json.h"
#include "report/timestamp.h"

#include <inttypes.h>

enum {
    DEFAULT_ROWS = 20,
    DEFAULT_USERS = 10,
    WIDTH = 9,
};

static const struct flow_columns {
    struct column bytes, rate, calls, time, p50, p99, longest;
} flow_columns[TRANSFER_DIRECTIONS] = {
    [TRANSFER_READ] = {{"read_bytes", "read", UNIT_BYTES},
                       {"read_bytes_per_s", "read/s", UNIT_BYTES},
                       {"read_calls"},
                       {"read_ns"},
                       {"read_p50_ns"},
                       {"read_p99_ns"},
                       {"read_max_ns"}},
    [TRANSFER_WRITE] = {{"write_bytes", "written", UNIT_BYTES},
                        {"write_bytes_per_s", "written/s", UNIT_BYTES},
                        {"write_calls"},
                        {"write_ns"},
                        {"write_p50_ns"},
                        {"write_p99_ns"},
                        {"write_max_ns"}},
};

static const struct column share_column = {"percent", "share"};
static const struct column all_users_column = {"device_percent", "all users"};

static void add_identity(struct buffer *fields, const struct io_key *key)
{
    json_string(fields, "scope", io_scope_name(key->scope));
    json_string(fields, "name", key->name);
    if (key->peer)
        json_string(fields, "peer", key->peer);
    if (key->device && key->scope < IO_DISK)
        json_string(fields, "device", key->device->name);
    if (key->device && key->device->namespace)
        json_unsigned(fields, "netns", key->device->namespace);
    if (key->pid)
        json_signed(fields, "pid", key->pid);
    if (key->comm)
        json_string(fields, "comm", key->comm);
}

static void add_latencies(struct sheet *sheet, const struct flow_columns *columns,
                          const struct io_flow *flow)
{
    sheet_amount(sheet, columns->calls, flow->calls);
    if (!flow->calls)
        return;
    sheet_amount(sheet, columns->time, flow->time);
    sheet_amount(sheet, columns->p50, io_flow_percentile(flow, 50));
    sheet_amount(sheet, columns->p99, io_flow_percentile(flow, 99));
    sheet_amount(sheet, columns->longest, flow->longest);
}

void io_add_traffic(struct sheet *sheet, const struct io_report *report, const struct io_row *row)
{
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++)
        sheet_amount(sheet, flow_columns[side].bytes, row->flows[side].bytes);
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++)
        sheet_amount(sheet, flow_columns[side].rate,
                     per_second(row->flows[side].bytes, report->elapsed));
    if (report->is_of_machine)
        return;
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++)
        add_latencies(sheet, &flow_columns[side], &row->flows[side]);
    bool tells_cache = io_row_tells_cache(row);
    sheet_amount(sheet, (struct column){"errors"}, row->errors);
    sheet_known_amount(sheet, (struct column){"disk_read_bytes", "from disk", UNIT_BYTES},
                       tells_cache, row->fetched_bytes);
    sheet_known_amount(sheet, (struct column){"cached_read_bytes"}, tells_cache,
                       excess(row->flows[TRANSFER_READ].bytes, row->fetched_bytes));
}

static void begin_row(struct sheet *sheet, const struct io_report *report, const struct io_row *row)
{
    sheet_begin_row(sheet);
    add_identity(sheet_fields(sheet), &row->key);
    json_unsigned(sheet_fields(sheet), "ts_ns", report->timestamp);
    json_unsigned(sheet_fields(sheet), "elapsed_ns", report->elapsed);
    io_add_traffic(sheet, report, row);
}

/* Text has room for one share under --system: everyone's for a device, and its own for a user. */
static struct io_load add_load(struct sheet *sheet, const struct io_report *report,
                               const struct io_row *row, bool is_user)
{
    static const char *const bases[] = {"unknown", "stated", "link_speed", "busy_time"};
    const struct device *device = row->key.device;
    struct io_load load = io_load_of(row, report->elapsed, report->capacities);
    struct column own = share_column, everyones = all_users_column;
    if (report->is_of_machine) {
        own.title = is_user ? share_column.title : NULL;
        everyones.title = is_user ? NULL : share_column.title;
    }
    json_string(sheet_fields(sheet), "capacity", bases[load.basis]);
    sheet_known_amount(sheet, (struct column){"capacity_bytes_per_s"}, load.capacity,
                       load.capacity);
    sheet_percent(sheet, own, load.basis, load.percent);
    sheet_percent(sheet, everyones, load.basis && device->has_counters, load.device_percent);
    if (device->has_counters) {
        sheet_amount(sheet, (struct column){"device_read_bytes"}, row->by_everyone.read_bytes);
        sheet_amount(sheet, (struct column){"device_write_bytes"}, row->by_everyone.write_bytes);
        sheet_known_amount(sheet, (struct column){"device_busy_ns"}, device->kind == DEVICE_DISK,
                           row->by_everyone.busy_time);
    }
    return load;
}

static void describe_capacity(struct buffer *out, const struct device *device, struct io_load load)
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

static void write_device(struct sheet *sheet, const struct io_report *report,
                         const struct io_row *row)
{
    const struct device *device = row->key.device;
    struct buffer *label = sheet_label(sheet);
    begin_row(sheet, report, row);
    struct io_load load = add_load(sheet, report, row, false);
    buffer_printf(label, "%s ", io_scope_name(row->key.scope));
    sheet_name(sheet, NULL, row->key.name);
    if (device->namespace)
        buffer_printf(label, " in net:[%" PRIu64 "]", device->namespace);
    buffer_add(label, " (");
    describe_capacity(label, device, load);
    buffer_add_char(label, ')');
    sheet_end_row(sheet);
}

/* What only the kernel's counts show. Text has a remark in place of a row that would be empty. */
static void write_unattributed(struct sheet *sheet, const struct io_report *report)
{
    const struct io_unattributed *rest = &report->totals.unattributed;
    const struct io_row row = {
        {IO_DISK, "[unattributed]"},
        {{rest->disk_bytes[TRANSFER_READ]}, {rest->disk_bytes[TRANSFER_WRITE]}}};
    if (!io_row_bytes(&row) &&
        !(sheet->is_json && (rest->asynchronous_requests || rest->mapped_bytes)))
        return;
    begin_row(sheet, report, &row);
    sheet_percent(sheet, share_column, false, 0);
    sheet_percent(sheet, all_users_column, false, 0);
    sheet_amount(sheet, (struct column){"mapped_bytes"}, rest->mapped_bytes);
    sheet_amount(sheet, (struct column){"async_requests"}, rest->asynchronous_requests);
    buffer_printf(sheet_label(sheet), "disk %s", row.key.name);
    sheet_end_row(sheet);
}

static void explain_unattributed(struct buffer *out, const struct io_unattributed *rest)
{
    if (rest->disk_bytes[TRANSFER_READ] || rest->disk_bytes[TRANSFER_WRITE])
        buffer_add(out, "Unattributed disk traffic is mapped files, io_uring, metadata, and the "
                        "rest of each page written.\n");
    if (rest->mapped_bytes)
        buffer_printf(out, "Not counted by file: %s that was mapped.\n",
                      amount_text(rest->mapped_bytes, UNIT_BYTES).text);
    if (rest->asynchronous_requests)
        buffer_printf(out, "Not counted by file or socket: io_uring and AIO requests (%s).\n",
                      amount_text(rest->asynchronous_requests, UNIT_COUNT).text);
}

static void name_user(struct sheet *sheet, const struct io_key *key)
{
    if (key->comm)
        sheet_name(sheet, NULL, key->comm);
    if (key->pid)
        buffer_printf(sheet_label(sheet), " (%d)", key->pid);
}

static void write_file(struct sheet *sheet, const struct io_report *report,
                       const struct io_row *row)
{
    struct io_flow both = {0};
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++)
        io_flow_add(&both, &row->flows[side]);
    begin_row(sheet, report, row);
    sheet_amount(sheet, (struct column){NULL, "calls", UNIT_COUNT}, both.calls);
    sheet_amount(sheet, (struct column){NULL, "p50", UNIT_NANOSECONDS},
                 io_flow_percentile(&both, 50));
    sheet_amount(sheet, (struct column){NULL, "p99", UNIT_NANOSECONDS},
                 io_flow_percentile(&both, 99));
    free(both.latency);
    name_user(sheet, &row->key);
    buffer_add(sheet_label(sheet), row->key.comm ? ": " : "");
    sheet_name(sheet, NULL, row->key.name);
    sheet_end_row(sheet);
}

static size_t row_limit(const struct sheet *sheet, const struct io_report *report, size_t for_text)
{
    return report->top ? report->top : sheet->is_json ? SIZE_MAX : for_text;
}

static void write_files(struct sheet *sheet, const struct io_report *report)
{
    const io_row_list *rows = &report->totals.table->rows;
    size_t count = min_u64(rows->count, row_limit(sheet, report, DEFAULT_ROWS));
    if (!count)
        buffer_add(sheet_remark(sheet), "No call read or wrote anything.\n");
    for (size_t i = 0; i < count; i++)
        write_file(sheet, report, rows->items[i]);
    sheet_leave_out(sheet, rows->count - count);
    explain_unattributed(sheet_remark(sheet), &report->totals.unattributed);
}

static void write_users(struct sheet *sheet, const struct io_report *report,
                        const struct device *device)
{
    size_t count = 0, limit = row_limit(sheet, report, DEFAULT_USERS);
    vec_for_each (row, &report->totals.table->rows) {
        if ((*row)->key.device != device || ++count > limit)
            continue;
        begin_row(sheet, report, *row);
        add_load(sheet, report, *row, true);
        buffer_add(sheet_label(sheet), "  ");
        name_user(sheet, &(*row)->key);
        sheet_end_row(sheet);
    }
    sheet_leave_out(sheet, excess(count, limit));
}

void io_report_write(struct stream *out, bool is_json, const struct io_report *report)
{
    const char *subject = report->is_of_machine ? "device and process" : "device";
    AUTO_SHEET devices = {out, is_json, .record = "io", .subject = subject, .width = WIDTH};
    vec_for_each (row, &report->totals.table->devices) {
        write_device(&devices, report, *row);
        if (report->is_of_machine)
            write_users(&devices, report, (*row)->key.device);
    }
    if (report->is_of_machine) {
        buffer_add(sheet_remark(&devices),
                   devices.has_heading ? "" : "No disk or interface was used.\n");
        return;
    }
    write_unattributed(&devices, report);
    buffer_add(sheet_remark(&devices), devices.has_heading ? "\n" : "");
    AUTO_SHEET files = {out, is_json, .record = "io", .subject = "file, pipe or socket",
                        .width = WIDTH};
    write_files(&files, report);
}
