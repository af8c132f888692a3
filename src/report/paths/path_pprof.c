/* pprof's profile.proto, in gzip. Strings, mappings and locations are written when first used. */
#include "base/clock.h"
#include "base/intern.h"
#include "base/map.h"
#include "model/machine.h"
#include "report/paths/path_parts.h"
#include "report/protobuf.h"

#include <zlib.h>

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
    VALUE_TYPE_NAME = 1,
    VALUE_TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

enum {
    GZIP_WINDOW = MAX_WBITS + 16, /* zlib's way to ask for a gzip header */
    GZIP_MEMORY_LEVEL = 8,
};

struct writer {
    struct stream *out;
    z_stream gzip;
    struct buffer plain;
    struct map strings;  /* from an interned string to its index plus one */
    struct map mappings; /* the objects that have one; its id is the index of their name */
    VEC(bool) located;   /* by frame id */
};

static void compress_pending(struct writer *writer, int flush)
{
    struct buffer *out = &writer->out->text;
    writer->gzip.next_in = (Bytef *)writer->plain.data;
    writer->gzip.avail_in = (uInt)writer->plain.length;
    do {
        writer->gzip.next_out = (Bytef *)buffer_room(out, STREAM_FLUSH_SIZE);
        writer->gzip.avail_out = STREAM_FLUSH_SIZE;
        deflate(&writer->gzip, flush);
        out->length += STREAM_FLUSH_SIZE - writer->gzip.avail_out;
        stream_commit(writer->out);
    } while (writer->gzip.avail_out == 0);
    writer->plain.length = 0;
}

/* May write a field of the profile, so no message may be open. */
static uint64_t string_index(struct writer *writer, const char *text)
{
    uint64_t key = (uintptr_t)intern(text ? text : "");
    if (!map_get(&writer->strings, key)) {
        map_put(&writer->strings, key, (void *)(uintptr_t)(writer->strings.count + 1));
        proto_text(&writer->plain, PROFILE_STRING, text ? text : "");
    }
    return (uintptr_t)map_get(&writer->strings, key) - 1;
}

static uint64_t mapping_id(struct writer *writer, const struct path_frame *frame)
{
    const char *object = frame->object ? frame->object : frame_kind_name(frame->kind);
    uint64_t id = string_index(writer, object);
    if (!map_get(&writer->mappings, id)) {
        map_put(&writer->mappings, id, writer);
        size_t mapping = proto_begin(&writer->plain, PROFILE_MAPPING);
        proto_number(&writer->plain, MAPPING_ID, id);
        proto_number(&writer->plain, MAPPING_FILE, id);
        proto_number(&writer->plain, MAPPING_HAS_FUNCTIONS, true);
        proto_end(&writer->plain, mapping);
    }
    return id;
}

static void write_location(struct writer *writer, const struct path_frame *frame)
{
    struct buffer *out = &writer->plain;
    uint64_t name = string_index(writer, frame->plain_name);
    uint64_t file = string_index(writer, frame->file);
    uint64_t mapping = mapping_id(writer, frame);

    size_t function = proto_begin(out, PROFILE_FUNCTION);
    proto_number(out, FUNCTION_ID, frame->id + 1);
    proto_number(out, FUNCTION_NAME, name);
    proto_number(out, FUNCTION_FILE, file);
    proto_end(out, function);

    size_t location = proto_begin(out, PROFILE_LOCATION);
    proto_number(out, LOCATION_ID, frame->id + 1);
    proto_number(out, LOCATION_MAPPING, mapping);
    size_t line = proto_begin(out, LOCATION_LINE);
    proto_number(out, LINE_FUNCTION, frame->id + 1);
    proto_number(out, LINE_NUMBER, frame->line);
    proto_end(out, line);
    proto_end(out, location);
}

static void write_sample(struct buffer *out, const struct path_table *table,
                         const struct path_row *row)
{
    size_t sample = proto_begin(out, PROFILE_SAMPLE);
    size_t locations = proto_begin(out, SAMPLE_LOCATIONS);
    for (const struct path_row *at = row; at->frame; at = &table->rows.items[at->parent])
        proto_varint(out, at->frame->id + 1);
    proto_end(out, locations);
    size_t values = proto_begin(out, SAMPLE_VALUES);
    for (unsigned metric = 0; metric < table->metric_count; metric++)
        proto_varint(out, row->self[metric]);
    proto_end(out, values);
    proto_end(out, sample);
}

static void write_preamble(struct writer *writer, const struct path_report *report,
                           const struct path_table *table)
{
    static const char *const units[] = {
        [UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"};
    struct buffer *out = &writer->plain;
    string_index(writer, "");
    for (const struct path_metric *metric = report->metrics; metric->name; metric++) {
        uint64_t name = string_index(writer, metric->name);
        uint64_t unit = string_index(writer, units[metric->unit]);
        size_t type = proto_begin(out, PROFILE_SAMPLE_TYPE);
        proto_number(out, VALUE_TYPE_NAME, name);
        proto_number(out, VALUE_TYPE_UNIT, unit);
        proto_end(out, type);
    }
    proto_number(out, PROFILE_DEFAULT_SAMPLE_TYPE,
                 string_index(writer, report->metrics[report->weight].name));
    proto_number(out, PROFILE_COMMENT, string_index(writer, report->subject));
    proto_number(out, PROFILE_TIME, epoch_time(report->start));
    proto_number(out, PROFILE_DURATION, report->end - report->start);

    /* The first mapping is taken to be the program. */
    vec_for_each (row, &table->rows) {
        if (row->frame && row->frame->kind == FRAME_USER) {
            mapping_id(writer, row->frame);
            break;
        }
    }
}

bool path_write_pprof(struct stream *out, const struct path_report *report)
{
    AUTO_PATH_TABLE table;
    path_report_table(&table, report,
                      (struct path_table_config){.by_line = true,
                                                 .absorbs_hidden = true,
                                                 .merge_depth = DEEPEST_LISTED_PATH});
    struct writer writer = {.out = out};
    if (deflateInit2(&writer.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
                     GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        abort(); /* out of memory */
    write_preamble(&writer, report, &table);
    for (size_t at = 1; at < table.rows.count; at++) {
        const struct path_row *row = &table.rows.items[at];
        bool *located = vec_slot(&writer.located, row->frame->id);
        if (!*located)
            write_location(&writer, row->frame);
        *located = true;
        if (!path_weights_are_zero(row->self))
            write_sample(&writer.plain, &table, row);
        if (writer.plain.length >= STREAM_FLUSH_SIZE)
            compress_pending(&writer, Z_NO_FLUSH);
    }
    compress_pending(&writer, Z_FINISH);

    deflateEnd(&writer.gzip);
    buffer_deinit(&writer.plain);
    map_deinit(&writer.strings);
    map_deinit(&writer.mappings);
    vec_deinit(&writer.located);
    return !table.has_merged;
}
