/* Netlink's messages, of any protocol. The other targets have no socket to send them on. */
#include "decode/syscalls/netlink/netlink.h"
#include "fuzz.h"

#include <linux/netlink.h>

/* Megabytes of attributes stop at their limit too, but take too long to fuzz. */
static struct value *show_buffer(struct decoder *decoder, UNUSED const struct type *pointer,
                                 uint64_t address)
{
    return show_netlink(decoder, (int)(argument(decoder, 0) % MAX_LINKS),
                        (struct span){address, (uint16_t)argument(decoder, 2)});
}

static const struct type *const sending =
    CALL(ULONG, {"protocol", INT}, {"buf", HOOK(IN, show_buffer)}, {"len", UINT});

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct callee *known[ABI_MAX][OPTION_SET_COUNT];
    struct cursor input = {data, size};
    const struct abi *abi = abis[cursor_unsigned(&input, 1) % abi_count];
    unsigned option_set = cursor_unsigned(&input, 1) % OPTION_SET_COUNT;
    struct callee **callee = &known[abi->index][option_set];
    if (!*callee) {
        *callee = callee_create(CALL_SYSCALL, "send", "", abi);
        signature_attach(*callee, &(struct signature){sending, .options = option_sets[option_set]},
                         0);
    }
    view_call(*callee, input);
    return 0;
}
