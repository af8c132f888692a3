#include "base/clock.h"
#include "report/json.h"
#include "report/paths/path_parts.h"
#include "views/io/io_report.h"

#include <stdio.h>

static void write_field(struct buffer *out, const char *side, const char *name, uint64_t value)
{
    char key[32];
    snprintf(key, sizeof key, "%s_%s", side, name);
    json_unsigned(out, key, value);
}

static void write_flow(struct buffer *out, const char *side, const struct io_flow *flow,
                       const struct io_report *report)
{
    write_field(out, side, "bytes", flow->bytes);
    write_field(out, side, "bytes_per_s", per_second(flow->bytes, report->elapsed));
    if (!report->is_of_machine)
        write_field(out, side, "calls", flow->calls);
    if (!flow->calls)
        return;
    write_field(out, side, "ns", flow->time);
    write_field(out, side, "p50_ns", io_flow_percentile(flow, 50));
    write_field(out, side, "p99_ns", io_flow_percentile(flow, 99));
    write_field(out, side, "max_ns", flow->longest);
}

static void write_load(struct buffer *out, const struct io_report *report, const struct io_row *row)
{
    static const char *const bases[] = {"unknown", "stated", "link_speed", "busy_time"};
    const struct device *device = row->key.device;
    struct io_load load = io_load_of(row, report->elapsed, report->capacities);
    json_string(out, "capacity", bases[load.basis]);
    if (load.capacity)
        json_unsigned(out, "capacity_bytes_per_s", load.capacity);
    if (load.basis != IO_BASIS_UNKNOWN)
        json_double(out, "percent", load.percent);
    if (!device->has_counters)
        return;
    struct device_counters all = row->by_everyone;
    if (load.basis != IO_BASIS_UNKNOWN)
        json_double(out, "device_percent", load.device_percent);
    json_unsigned(out, "device_read_bytes", all.read_bytes);
    json_unsigned(out, "device_write_bytes", all.write_bytes);
    if (device->kind == DEVICE_DISK)
        json_unsigned(out, "device_busy_ns", all.busy_time);
}

static void begin_row(struct buffer *out, const struct io_report *report, const struct io_row *row)
{
    const struct io_key *key = &row->key;
    json_begin_record(out, "io");
    json_string(out, "scope", io_scope_name(key->scope));
    json_string(out, "name", key->name);
    if (key->peer)
        json_string(out, "peer", key->peer);
    if (key->device && key->scope < IO_DISK)
        json_string(out, "device", key->device->name);
    if (key->device && key->device->namespace)
        json_unsigned(out, "netns", key->device->namespace);
    if (key->pid)
        json_signed(out, "pid", key->pid);
    if (key->comm)
        json_string(out, "comm", key->comm);
    json_unsigned(out, "ts_ns", report->timestamp);
    json_unsigned(out, "elapsed_ns", report->elapsed);
    write_flow(out, "read", &row->flows[TRANSFER_READ], report);
    write_flow(out, "write", &row->flows[TRANSFER_WRITE], report);
}

static void write_row(struct stream *stream, const struct io_report *report,
                      const struct io_row *row)
{
    struct buffer *out = &stream->text;
    begin_row(out, report, row);
    if (!report->is_of_machine)
        json_unsigned(out, "errors", row->errors);
    if (!report->is_of_machine && io_row_tells_cache(row)) {
        json_unsigned(out, "disk_read_bytes", row->fetched_bytes);
        json_unsigned(out, "cached_read_bytes",
                      excess(row->flows[TRANSFER_READ].bytes, row->fetched_bytes));
    }
    if (row->key.scope >= IO_DISK && row->key.device)
        write_load(out, report, row);
    json_end_record(out);
    stream_commit(stream);
}

static void write_unattributed(struct buffer *out, const struct io_report *report)
{
    const struct io_unattributed *rest = &report->totals.unattributed;
    struct io_row row = io_unattributed_row(rest);
    if (!io_row_bytes(&row) && !rest->asynchronous_requests && !rest->mapped_bytes)
        return;
    begin_row(out, report, &row);
    json_unsigned(out, "mapped_bytes", rest->mapped_bytes);
    json_unsigned(out, "async_requests", rest->asynchronous_requests);
    json_end_record(out);
}

static void write_machine(struct stream *out, const struct io_report *report)
{
    const struct io_table *table = report->totals.table;
    vec_for_each (device, &table->devices) {
        uint64_t room = report->top ? report->top : UINT64_MAX;
        write_row(out, report, *device);
        vec_for_each (row, &table->rows) {
            if ((*row)->key.device == (*device)->key.device && room) {
                write_row(out, report, *row);
                room--;
            }
        }
    }
}

void io_write_json(struct stream *out, const struct io_report *report)
{
    const struct io_table *table = report->totals.table;
    if (report->is_of_machine) {
        write_machine(out, report);
        return;
    }
    vec_for_each (row, &table->devices)
        write_row(out, report, *row);
    write_unattributed(&out->text, report);
    for (size_t i = 0; i < table->rows.count && (!report->top || i < report->top); i++)
        write_row(out, report, table->rows.items[i]);
}
