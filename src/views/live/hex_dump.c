#include "views/live/hex_dump.h"

#include "decode/operands.h"
#include "report/json.h"

#include <inttypes.h>

enum {
    LINE_BYTES = 16,
    PIECE_BYTES = 4096 * LINE_BYTES,
    OFFSET_DIGITS = 5,
};

struct dump {
    const struct event *exit;
    const struct live_format *format;
    struct stream *stream;
    struct buffer *json;
    bool begun;
};

static bool is_wanted(const struct dump *dump, const struct data_buffer *data)
{
    return number_set_has(
        data->written ? &dump->format->dumped_writes : &dump->format->dumped_reads, data->fd);
}

/* The size is the target's claim, so it is read a piece at a time. */
static size_t read_piece(const struct dump *dump, const struct data_buffer *data, uint64_t offset,
                         void *piece)
{
    const struct memory *memory = dump->exit->memory;
    size_t size = min_u64(data->size - offset, PIECE_BYTES);
    return size ? memory->read(memory, data->address + offset, piece, size) : 0;
}

static void write_line(struct buffer *out, uint64_t offset, unsigned digits, const uint8_t *bytes,
                       size_t count)
{
    buffer_add(out, " | ");
    buffer_add_hex_padded(out, offset, digits);
    for (size_t i = 0; i < LINE_BYTES; i++) {
        buffer_add(out, i % (LINE_BYTES / 2) ? " " : "  ");
        if (i < count)
            buffer_add_hex_padded(out, bytes[i], 2);
        else
            buffer_add(out, "  ");
    }
    buffer_add(out, "  ");
    for (size_t i = 0; i < LINE_BYTES; i++)
        buffer_add_char(out, i >= count                           ? ' '
                             : bytes[i] >= ' ' && bytes[i] < 0x7f ? (char)bytes[i]
                                                                  : '.');
    buffer_add(out, " |\n");
}

static void write_text(void *context, const struct data_buffer *data)
{
    struct dump *dump = context;
    struct buffer *out = &dump->stream->text;
    if (!is_wanted(dump, data))
        return;
    if (data->message && !data->index)
        buffer_printf(out, " = %" PRIu64 " buffers in vector %u\n", data->message_buffers,
                      data->message - 1);
    if (data->index >= 0)
        buffer_printf(out, " * %" PRIu64 " bytes in buffer %d\n", data->size, data->index);
    unsigned digits = OFFSET_DIGITS;
    while (digits < 16 && excess(data->size, 1) >> (4 * digits))
        digits++;
    uint8_t piece[PIECE_BYTES];
    for (uint64_t offset = 0; offset < data->size; offset += PIECE_BYTES) {
        size_t wanted = min_u64(data->size - offset, PIECE_BYTES);
        size_t size = read_piece(dump, data, offset, piece);
        /* strace shows nothing of a piece that is partly unreadable. */
        if (size < wanted && dump->format->like_strace)
            size = 0;
        for (size_t at = 0; at < size; at += LINE_BYTES)
            write_line(out, offset + at, digits, piece + at, size - at);
        if (size < wanted && offset + size)
            buffer_printf(out, " | <Cannot fetch %zu byte%s from pid %d @%#" PRIx64 ">\n",
                          wanted - size, wanted - size == 1 ? "" : "s", dump->exit->thread->tid,
                          data->address + offset + size);
        stream_commit(dump->stream);
        if (size < wanted)
            break;
    }
}

void hex_dump_text(struct stream *out, const struct event *exit, const struct live_format *format)
{
    decode_each_buffer(exit, write_text,
                       &(struct dump){.exit = exit, .format = format, .stream = out});
}

static void write_json(void *context, const struct data_buffer *data)
{
    struct dump *dump = context;
    if (!is_wanted(dump, data))
        return;
    if (!dump->begun)
        json_begin_array(dump->json, "data");
    dump->begun = true;
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    for (size_t size = PIECE_BYTES; size == PIECE_BYTES; bytes.length += size)
        size = read_piece(dump, data, bytes.length, buffer_room(&bytes, PIECE_BYTES));
    json_bytes(dump->json, NULL, bytes.data, bytes.length);
}

void hex_dump_json(struct buffer *out, const struct event *exit, const struct live_format *format)
{
    struct dump dump = {.exit = exit, .format = format, .json = out};
    decode_each_buffer(exit, write_json, &dump);
    if (dump.begun)
        json_end_array(out);
}
