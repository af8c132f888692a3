/* ioctl: finding a request's table, and spelling out the requests that are in none. */
#include "decode/syscalls/ioctl.h"

#include "decode/syscalls/families.h"

/* clang-format off */

#define GROUP(type_byte, table) {NULL, (type_byte) << 8, .type = CHOICE(&(table), HEX_LONG, ARG(1))}

/* The agent tries plans in this order, so the busiest come first. */
static CONSTANTS(groups, NULL,
    GROUP('T', terminal_ioctls),
    GROUP('f', inode_ioctls),
    GROUP('X', file_system_ioctls),
    GROUP(0x94, sharing_ioctls),
    GROUP(0x15, identity_ioctls),
    GROUP('v', version_ioctls),
    GROUP(0, block_map_ioctls),
    GROUP(0x12, block_ioctls));

/* clang-format on */

static const struct type request_argument = {.kind = TYPE_CHOICE,
                                             .constants = &groups,
                                             .target = HEX_LONG,
                                             .selector = ARG(1),
                                             .mask = 0xff00};

static const char *spell_request(struct decoder *decoder, uint32_t request)
{
    static const char *const directions[] = {"_IOC_NONE", "_IOC_WRITE", "_IOC_READ",
                                             "_IOC_READ|_IOC_WRITE"};
    return arena_printf(decoder->arena, "_IOC(%s, %#x, %#x, %#x)", directions[request >> 30],
                        request >> 8 & 0xff, request & 0xff, request >> 16 & 0x3fff);
}

static struct value *show_request(struct decoder *decoder, UNUSED const struct type *type,
                                  uint64_t request)
{
    const struct constants *table = choice_pick(&request_argument, request)->constants;
    const char *name = table ? constant_name(table, request) : NULL;
    return show_symbol(decoder, request, name ? name : spell_request(decoder, (uint32_t)request));
}

const struct syscall_row ioctl_syscalls[] = {
    SYSCALL("ioctl", CLASS_DESC, ULONG, {"fd", FD}, {"op", SHOWN_BY(4, show_request)},
            {"argp", &request_argument}),
    {0},
};
