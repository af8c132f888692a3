#include "decode/operands.h"

#include "decode/decoder.h"
#include "decode/packed_values.h"

#include <string.h>

struct search {
    struct decoder decoder;
    const struct operand_filter *filter;
};

static bool accepts_descriptor(const struct search *search, int fd)
{
    const struct operand_filter *filter = search->filter;
    return fd >= 0 && filter->descriptor && filter->descriptor(filter, search->decoder.event, fd);
}

static bool accepts_path(const struct search *search, target_addr address)
{
    const struct memory *memory = search->decoder.memory;
    char path[PATH_LIMIT];
    return address && search->filter->path &&
           memchr(path, 0, memory->read(memory, address, path, sizeof path)) &&
           search->filter->path(search->filter, path);
}

/* An array of structs that each begin with a descriptor, as poll takes. */
static bool accepts_array(const struct search *search, const struct type *pointer,
                          target_addr address)
{
    const struct decoder *decoder = &search->decoder;
    const struct field *first = pointer->target->fields;
    if (!first || !first->type || !(first->type->flags & TYPE_DESCRIPTOR))
        return false;
    size_t unit = type_size(pointer->target, decoder->abi);
    int fd;
    for (uint64_t left = min_u64(pointer_count(decoder, pointer), DESCRIPTOR_LIMIT);
         left && memory_read(decoder->memory, address, &fd, sizeof fd); left--, address += unit)
        if (accepts_descriptor(search, fd))
            return true;
    return false;
}

/* A bit for each of `count` descriptors, as select takes. */
static bool accepts_set(const struct search *search, target_addr address, uint64_t count)
{
    const struct memory *memory = search->decoder.memory;
    size_t limit = address && (int)count > 0 ? min_u64((uint32_t)count, DESCRIPTOR_LIMIT) : 0;
    uint8_t block[4096];
    for (size_t first = 0, size = 1; first < limit && size; first += 8 * size) {
        size = memory->read(memory, address + first / 8, block,
                            min_u64((limit - first + 7) / 8, sizeof block));
        for (size_t byte = 0; byte < size; byte++) {
            for (unsigned bits = block[byte]; bits; bits &= bits - 1) {
                size_t fd = first + 8 * byte + (size_t)__builtin_ctz(bits);
                if (fd < limit && accepts_descriptor(search, (int)fd))
                    return true;
            }
        }
    }
    return false;
}

static bool accepts_parameter(const struct search *search, const struct type *type, uint64_t word)
{
    if (type->kind == TYPE_SCALAR)
        return type->flags & TYPE_DESCRIPTOR && accepts_descriptor(search, (int)word);
    if (type->kind != TYPE_POINTER || type->direction == DIRECTION_OUT)
        return false;
    if (type->flags & TYPE_PATH)
        return accepts_path(search, word);
    if (type->flags & TYPE_DESCRIPTOR)
        return accepts_set(search, word, pointer_count(&search->decoder, type));
    return type->shape == SHAPE_ARRAY && accepts_array(search, type, word);
}

static struct decode_progress first_of_row(const struct callee *callee)
{
    const struct syscall_row *row =
        callee->kind == CALL_SYSCALL ? syscall_row(callee->abi, callee->number) : NULL;
    return row ? first_parameter(row->call) : (struct decode_progress){0};
}

/* Their first operand is not what they act on. */
static bool strace_skips_first(const char *name)
{
    static const char *const names[] = {"epoll_ctl", "fanotify_mark", "fsconfig", "symlink",
                                        "symlinkat"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

bool decode_any_operand(const struct event *entry, const struct operand_filter *filter)
{
    if (entry->packed)
        return packed_any_operand(entry, filter);
    struct search search = {decoder_for_call(entry, NULL), filter};
    struct decoder *decoder = &search.decoder;
    struct decode_progress progress = first_of_row(entry->call->callee);
    if (decoder->options->like_strace && strace_skips_first(entry->call->callee->name))
        pass_parameter(decoder, &progress, next_parameter(decoder, &progress));
    for (const struct type *type; (type = next_parameter(decoder, &progress));) {
        struct source place = pass_parameter(decoder, &progress, type);
        if (accepts_parameter(&search, type, source_number(decoder, place)))
            return true;
    }
    return false;
}

bool decode_transfer(const struct call *call, struct transfer *transfer)
{
    *transfer = (struct transfer){-1, -1};
    const struct field *parameter = first_of_row(call->callee).next;
    bool found = false;
    for (unsigned next = 0; parameter && parameter->type && next < SYSCALL_ARG_COUNT; parameter++) {
        unsigned flags = parameter->type->flags;
        struct source place = parameter_place(parameter, parameter->type, call->callee->abi, &next);
        if (flags & TYPE_READ_FROM)
            transfer->read_fd = (int)call->words.integers[place.index];
        if (flags & TYPE_WRITTEN_TO)
            transfer->write_fd = (int)call->words.integers[place.index];
        found |= (flags & (TYPE_READ_FROM | TYPE_WRITTEN_TO)) != 0;
    }
    return found;
}

void visit_iovecs(const struct decoder *decoder, const struct buffer_visit *visit,
                  target_addr address, uint64_t count, uint64_t total)
{
    size_t word = decoder->abi->word_size;
    struct data_buffer buffer = {visit->fd, visit->written, .message = visit->message,
                                 .message_buffers = count};
    uint8_t iovecs[2 * sizeof(uint64_t) * IOVEC_LIMIT];
    if (count > IOVEC_LIMIT || !memory_read(decoder->memory, address, iovecs, 2 * word * count))
        return;
    for (; (uint64_t)buffer.index < count && total; buffer.index++) {
        const uint8_t *iovec = iovecs + 2 * word * (size_t)buffer.index;
        buffer.address = load_number(iovec, word);
        buffer.size = min_u64(load_number(iovec + word, word), total);
        total -= buffer.size;
        if (buffer.size)
            visit->visit(visit->context, &buffer);
        else if (decoder->options->like_strace) /* which takes an empty one for the last */
            break;
    }
}

static void visit_data(const struct decoder *decoder, const struct buffer_visit *visit,
                       const struct type *type, target_addr address)
{
    /* Under MSG_TRUNC the result is more than was read, and strace dumps that much. */
    uint64_t size = decoder->options->like_strace ? source_number(decoder, type->count)
                                                  : pointer_count(decoder, type);
    if (type->visit_data)
        type->visit_data(decoder, visit, address);
    else if (type->shape == SHAPE_IOVEC)
        visit_iovecs(decoder, visit, address, source_number(decoder, type->count),
                     visit->written ? UINT64_MAX : call_result(decoder));
    else
        visit->visit(visit->context,
                     &(struct data_buffer){visit->fd, visit->written, -1, address, size});
}

void decode_each_buffer(const struct event *exit,
                        void (*visit)(void *context, const struct data_buffer *buffer),
                        void *context)
{
    struct decoder decoder = decoder_for_call(exit, NULL);
    struct decode_progress progress = first_of_row(exit->call->callee);
    struct buffer_visit each = {-1, .visit = visit, .context = context};
    if (exit->call->outcome != CALL_RETURNED)
        return;
    for (const struct type *type; (type = next_parameter(&decoder, &progress));) {
        uint64_t word = source_number(&decoder, pass_parameter(&decoder, &progress, type));
        if (type->kind == TYPE_SCALAR && type->flags & TYPE_DESCRIPTOR) {
            each.fd = (int)word;
            each.written = type->flags & TYPE_WRITTEN_TO;
        }
        each.written |= type->flags & TYPE_DATA && type->direction == DIRECTION_IN;
        if (type->flags & TYPE_DATA && each.fd >= 0 && (each.written || !decoder.error))
            visit_data(&decoder, &each, type, word);
    }
}

bool syscall_moves_data(const struct abi *abi, uint64_t number)
{
    struct callee callee = {.kind = CALL_SYSCALL, .abi = abi, .number = number};
    struct transfer transfer;
    return decode_transfer(&(struct call){.callee = &callee}, &transfer);
}
