#include "sources/facts/message_headers.h"

#include "decode/decoder.h"

#include <sys/uio.h>

enum {
    CONTROL_LIMIT = 4096 /* the kernel passes at most 253 descriptors */
};

static size_t header_size(const struct abi *abi, bool is_batch)
{
    return (size_t)abi->word_size * (is_batch ? MESSAGE_WORDS : MESSAGE_LENGTH);
}

void message_headers_prepare(struct callee *callee, bool is_batch)
{
    struct capture_operand each = {CAPTURE_RESULT}, one = {CAPTURE_ZERO, 0, 1};
    callee_capture_step(callee, (struct capture_step){
                                    .kind = CAPTURE_MESSAGES,
                                    .time = CAPTURE_AT_SUCCESS,
                                    .unit = header_size(callee->abi, is_batch),
                                    .address = {CAPTURE_ARG0 + 1},
                                    .count = is_batch ? each : one,
                                    .limit = sizeof(struct sockaddr_storage),
                                });
}

bool message_header_read(const struct event *exit, bool is_batch, size_t index,
                         struct message_header *header)
{
    const struct call *call = exit->call;
    const uint64_t result = call->words.results[0];
    size_t word = call->callee->abi->word_size, size = header_size(call->callee->abi, is_batch);
    uint8_t bytes[MESSAGE_WORDS * sizeof(uint64_t)] = {0};
    if (index >= (is_batch ? min_u64(result, UIO_MAXIOV) : 1))
        return false;
    memory_read(exit->memory, call->words.integers[1] + index * size, bytes, size);
    *header = (struct message_header){
        .name = load_number(bytes + MESSAGE_NAME * word, word),
        .name_size = load_number(bytes + MESSAGE_NAME_SIZE * word, sizeof(uint32_t)),
        .control = load_number(bytes + MESSAGE_CONTROL * word, word),
        .control_size = load_number(bytes + MESSAGE_CONTROL_SIZE * word, word),
        .bytes = is_batch ? load_number(bytes + MESSAGE_LENGTH * word, sizeof(uint32_t)) : result,
    };
    return true;
}

void message_descriptors(const struct event *exit, const struct message_header *header,
                         number_list *descriptors)
{
    if (!header->control_size)
        return;
    uint8_t control[CONTROL_LIMIT];
    size_t word = exit->call->callee->abi->word_size, data_at = word + sizeof CONTROL_RIGHTS;
    size_t size = exit->memory->read(exit->memory, header->control, control,
                                     min_u64(header->control_size, sizeof control));
    for (size_t at = 0, length; at + data_at <= size; at += align_up(length, word)) {
        length = load_number(control + at, word);
        if (length < data_at || length > size - at)
            break;
        if (load_number(control + at + word, sizeof CONTROL_RIGHTS) != CONTROL_RIGHTS)
            continue;
        for (size_t item = data_at; item + sizeof(int) <= length; item += sizeof(int))
            vec_push(descriptors, (int)load_number(control + at + item, sizeof(int)));
    }
}

struct socket_address socket_address_read(const struct memory *memory, target_addr address,
                                          uint32_t size)
{
    struct sockaddr_storage bytes;
    if (!address || !size)
        return (struct socket_address){0};
    return socket_address_parse(&bytes,
                                memory->read(memory, address, &bytes, min_u64(size, sizeof bytes)));
}

struct socket_address socket_address_returned(const struct event *exit, unsigned size_at,
                                              uint32_t offered)
{
    const uint64_t *args = exit->call->words.integers;
    uint32_t size = 0;
    if (offered)
        memory_read(exit->memory, args[size_at], &size, sizeof size);
    return socket_address_read(exit->memory, args[size_at - 1], min_u64(size, offered));
}
