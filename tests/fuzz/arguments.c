/* Any syscall of any ABI, over fuzzed words and memory. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = {data, size};
    const struct abi *abi = abis[cursor_unsigned(&input, 1) % abi_count];
    unsigned number = cursor_unsigned(&input, 2) % SYSCALL_NUMBER_LIMIT;
    unsigned option_set = cursor_unsigned(&input, 1) % OPTION_SET_COUNT;
    view_call(syscall_callee(abi, number, option_set), input);
    return 0;
}
