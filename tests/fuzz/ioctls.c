/* Each ioctl request whose argument has a type, over fuzzed memory. */
#include "fuzz.h"

#include "base/vec.h"
#include "decode/requests.h"
#include "decode/signature.h"

#include <string.h>

/* As view_call reads them: the style, the outcome, the descriptor and then the request. */
enum {
    REQUEST_AT = 2 + sizeof(uint64_t)
};

static VEC(const struct constant *) requests;

static void find_requests(const struct type *call)
{
    const struct constants *groups = call->fields[2].type->constants;
    for (size_t i = 0; i < groups->count; i++) {
        const struct constants *group = groups->items[i].type->constants;
        for (size_t j = 0; j < group->count; j++)
            vec_push(&requests, &group->items[j]);
    }
}

/* Tables have the port's own numbers. A narrower ABI's differ from them in size, if at all. */
static uint32_t number_in(const struct abi *abi, uint32_t native)
{
    for (uint32_t less = 1; abi->word_size < 8 && less < min_u64(request_size(native), 64);
         less++) {
        uint32_t request = native - (less << REQUEST_SIZE_SHIFT);
        if (native_request(abi, request) == native)
            return request;
    }
    return native;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = {data, size};
    const struct abi *abi = abis[cursor_unsigned(&input, 1) % abi_count];
    unsigned number = (unsigned)abi_syscall_number(abi, "ioctl");
    if (!requests.count)
        find_requests(syscall_row(abi, number)->call);
    const struct constant *entry = requests.items[cursor_unsigned(&input, 2) % requests.count];
    unsigned option_set = cursor_unsigned(&input, 1) % OPTION_SET_COUNT;

    uint32_t request;
    if (input.left < REQUEST_AT + sizeof request)
        return 0;
    uint8_t *call = xmemdup(data + size - input.left, input.left);
    memcpy(&request, call + REQUEST_AT, sizeof request);
    request = entry->mask ? (uint32_t)(entry->value | (request & ~entry->mask))
                          : number_in(abi, (uint32_t)entry->value);
    memcpy(call + REQUEST_AT, &request, sizeof request);
    view_call(syscall_callee(abi, number, option_set), (struct cursor){call, input.left});
    free(call);
    return 0;
}
