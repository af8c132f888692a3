/* I/O by device; the files, pipes and sockets of one; and the stacks that use one of those. */
#include "views/io/io_report.h"
#include "watch/pages/stack_rows.h"

enum {
    DEVICE_LOAD = 3,
    TRAFFIC_CALLS,
    TRAFFIC_FETCHED,
};

// clang-format off
#define MOVED(title) {title, FIGURE_RATE, UNIT_BYTES, {"read_bytes", "write_bytes"}}
#define TRAFFIC_FIGURES(...) {                                                       \
    MOVED("both"),                                                                   \
    {"read", FIGURE_RATE, UNIT_BYTES, {"read_bytes"}},                               \
    {"written", FIGURE_RATE, UNIT_BYTES, {"write_bytes"}},                           \
    __VA_ARGS__,                                                                     \
    [TRAFFIC_CALLS] = {"calls", FIGURE_RATE, UNIT_COUNT, {"read_calls", "write_calls"}}, \
    {"from disk", FIGURE_RATE, UNIT_BYTES, {"disk_read_bytes"}}}
#define DEVICE_FIGURES TRAFFIC_FIGURES([DEVICE_LOAD] = {"load", FIGURE_PERCENT})
#define FILE_FIGURES TRAFFIC_FIGURES(                                                \
    {"each", FIGURE_MEAN, UNIT_NANOSECONDS, {"read_ns", "write_ns"}, {"read_calls", "write_calls"}})
// clang-format on

static void add_traffic(struct page *page, struct row *row, const struct io_row *traffic)
{
    io_add_traffic(page_sheet(page, row), &(struct io_report){0}, traffic);
}

static void fill_stacks(struct page *page, const struct readings *readings)
{
    static const unsigned metrics[] = {IO_PROFILE_BYTES, IO_PROFILE_CALLS, IO_PROFILE_BYTES,
                                       IO_PROFILE_TIME};
    stack_rows_fill(page, &(struct stack_query){io_focused_paths(readings->io), metrics});
    buffer_add(&page->caption, "Every read and write since this page was opened.");
}

static const struct page_type stacks_page = {
    .probes = PROBES_IO_STACKS,
    .headline = MOVED("moved"),
    .columns = {"stack",
                "where",
                {{"bytes", FIGURE_RATE, UNIT_BYTES},
                 {"calls", FIGURE_RATE},
                 {"total", FIGURE_TOTAL, UNIT_BYTES},
                 {"time", FIGURE_TOTAL, UNIT_NANOSECONDS}}},
    .fill = fill_stacks,
};

static void add_file(struct page *page, const struct io_row *traffic)
{
    const struct io_key *key = &traffic->key;
    struct row *row = table_row(&page->table, hash_bytes(key->name, strlen(key->name)));
    if (!row->name)
        row_name(row, "%s", key->name);
    if (!traffic->is_merged)
        row->subject = (struct subject){&stacks_page, .id = key->scope, .item = key->device};
    add_traffic(page, row, traffic);
}

/* The subject's item is the device. With none, its id is the scope. */
static void fill_files(struct page *page, const struct readings *readings)
{
    vec_for_each (slot, &readings->traffic.table->rows) {
        const struct io_row *traffic = *slot;
        const struct io_key *key = &traffic->key;
        if (key->device == page->subject.item && (key->device || key->scope == page->subject.id))
            add_file(page, traffic);
    }
    buffer_add(&page->caption, "What is read and not \"from disk\" came from the page cache.");
}

static const struct page_type files_page = {
    .probes = PROBES_SYSCALLS,
    .headline = MOVED("moved"),
    .columns = {"file", NULL, FILE_FIGURES, .accumulates = true, .has_paths = true},
    .fill = fill_files,
};

/* The subject's id is the direction. */
static void fill_messages(struct page *page, const struct readings *readings)
{
    vec_for_each (traffic, &readings->traffic.table->rows)
        if ((*traffic)->key.scope != IO_FILE && (*traffic)->flows[page->subject.id].bytes)
            add_file(page, *traffic);
    buffer_printf(&page->caption, "The pipes and sockets that it %s.",
                  page->subject.id == TRANSFER_READ ? "receives from" : "sends to");
}

const struct page_type messages_page = {
    .probes = PROBES_SYSCALLS,
    .headline = MOVED("moved"),
    .columns = {"pipe or socket", NULL, FILE_FIGURES, .order = TRAFFIC_CALLS, .accumulates = true,
                .has_paths = true},
    .fill = fill_messages,
};

static void add_device(struct page *page, const struct readings *readings,
                       const struct io_row *traffic)
{
    struct row *row = table_row(&page->table, (uintptr_t)traffic->key.device);
    struct io_load load = io_load_of(traffic, readings->period, readings->capacities);
    row_name(row, "%s", traffic->key.name);
    row->subject = (struct subject){&files_page, .item = traffic->key.device};
    add_traffic(page, row, traffic);
    row_set(row, DEVICE_LOAD,
            load.basis == IO_BASIS_UNKNOWN ? NO_FIGURE
                                           : (uint64_t)(load.percent * FIGURE_WHOLE / 100));
}

static void add_deviceless(struct page *page, const struct io_row *traffic)
{
    static const char *const names[] = {
        [IO_FILE] = "other files", [IO_PIPE] = "pipes", [IO_SOCKET] = "local sockets"};
    struct row *row = table_named_row(&page->table, names[traffic->key.scope]);
    row->subject = (struct subject){&files_page, .id = traffic->key.scope};
    add_traffic(page, row, traffic);
    row_set(row, DEVICE_LOAD, NO_FIGURE);
}

static void add_unattributed(struct page *page, const struct io_unattributed *rest)
{
    struct io_row traffic = {0};
    for (unsigned direction = 0; direction < TRANSFER_DIRECTIONS; direction++)
        traffic.flows[direction].bytes = rest->disk_bytes[direction];
    if (!io_row_bytes(&traffic))
        return;
    struct row *row = table_named_row(&page->table, "[unattributed disk]");
    add_traffic(page, row, &traffic);
    row_add(row, TRAFFIC_FETCHED, rest->disk_bytes[TRANSFER_READ]);
    row_set(row, DEVICE_LOAD, NO_FIGURE);
}

static void add_devices(struct page *page, const struct readings *readings)
{
    const struct io_table *table = readings->traffic.table;
    vec_for_each (device, &table->devices)
        add_device(page, readings, *device);
    vec_for_each (traffic, &table->rows)
        if (!(*traffic)->key.device)
            add_deviceless(page, *traffic);
    add_unattributed(page, &readings->traffic.unattributed);
}

static void fill_devices(struct page *page, const struct readings *readings)
{
    add_devices(page, readings);
    buffer_printf(&page->caption,
                  "%s descriptors open. \"load\" is a share of capacity: \"-\" if unknown.",
                  amount_text(readings->counters.values[USAGE_DESCRIPTORS], UNIT_COUNT).text);
}

const struct page_type io_page = {
    .title = "I/O",
    .probes = PROBES_SYSCALLS,
    .headline = MOVED("moved"),
    .columns = {"device", NULL, DEVICE_FIGURES, .accumulates = true},
    .fill = fill_devices,
};

static void fill_pane(struct page *page, const struct readings *readings)
{
    if (page_has_syscalls(page, readings)) {
        add_devices(page, readings);
        buffer_add(&page->caption, "Nothing read or written yet.");
    } else {
        table_deinit(&page->table);
    }
}

const struct page_type io_pane = {
    .title = "I/O",
    .headline = MOVED("moved"),
    .columns = {"device", NULL, DEVICE_FIGURES, .accumulates = true},
    .fill = fill_pane,
};
