/* ioctl: finding a request's table, and spelling out the requests that are in none. */
#include "decode/syscalls/ioctl.h"

#include "decode/syscalls/families.h"

enum {
    SIZE_SHIFT = 16,
    SIZE_MASK = 0x3fff,
    DIRECTION_SHIFT = 30
};

/* As many bytes as the request's number says. */
static struct value *show_opaque(struct decoder *decoder, const struct type *type, uint64_t address)
{
    struct value *bytes =
        show_bytes_at(decoder, address, argument(decoder, 1) >> SIZE_SHIFT & SIZE_MASK);
    if (bytes->kind == VALUE_STRING)
        return marked(bytes, MARK_HEX_BYTES);
    return type->marks & MARK_AMENDS ? NULL : show_hex(decoder, address);
}

/* clang-format off */

static CONSTANTS(opaque_forms, NULL,
    {NULL, 0, SIZE_MASK << SIZE_SHIFT, HEX_LONG},
    {NULL, 1U << DIRECTION_SHIFT, 3U << DIRECTION_SHIFT, HOOK(IN, show_opaque)},
    {NULL, 2U << DIRECTION_SHIFT, 3U << DIRECTION_SHIFT, HOOK(LATE, show_opaque)});

static const struct type opaque_both_ways = {CALL_OF(NULL,
    {"argp", HOOK(IN, show_opaque)},
    {"argp", POINTER(LATE, ONE, .show = show_opaque, .marks = MARK_AMENDS), .at = ARG(2)})};

/* The argument of a request that has no type. */
#define OPAQUE IF_VERBOSE(CHOICE(&opaque_forms, &opaque_both_ways, ARG(1)), HEX_LONG)

/* strace shows the bytes only where it has no decoder at all for the type byte. */
#define GROUP_OR(otherwise, type_byte, table) \
    {NULL, (type_byte) << 8, .type = CHOICE(&(table), otherwise, ARG(1))}
#define GROUP(type_byte, table) GROUP_OR(HEX_LONG, type_byte, table)

/* The agent tries plans in this order, so the busiest come first. */
static CONSTANTS(groups, NULL,
    GROUP('T', terminal_ioctls),
    GROUP(0x89, socket_ioctls),
    GROUP('f', inode_ioctls),
    GROUP('X', file_system_ioctls),
    GROUP(0x94, sharing_ioctls),
    GROUP(0x15, identity_ioctls),
    GROUP_OR(OPAQUE, 'v', version_ioctls),
    GROUP(0, block_map_ioctls),
    GROUP(0x12, block_ioctls));

/* clang-format on */

static const struct type request_argument = {.kind = TYPE_CHOICE,
                                             .constants = &groups,
                                             .target = OPAQUE,
                                             .selector = ARG(1),
                                             .mask = 0xff00};

static const char *spell_request(struct decoder *decoder, uint32_t request)
{
    static const char *const directions[] = {"_IOC_NONE", "_IOC_WRITE", "_IOC_READ",
                                             "_IOC_READ|_IOC_WRITE"};
    return arena_printf(decoder->arena, "_IOC(%s, %#x, %#x, %#x)",
                        directions[request >> DIRECTION_SHIFT], request >> 8 & 0xff, request & 0xff,
                        request >> SIZE_SHIFT & SIZE_MASK);
}

static struct value *show_request(struct decoder *decoder, UNUSED const struct type *type,
                                  uint64_t request)
{
    const struct constants *table = choice_pick(&request_argument, request)->constants;
    const char *name = constant_name(table, request);
    return show_symbol(decoder, request, name ? name : spell_request(decoder, (uint32_t)request));
}

const struct syscall_row ioctl_syscalls[] = {
    SYSCALL("ioctl", CLASS_DESC, ULONG, {"fd", FD}, {"op", SHOWN_BY(4, show_request)},
            {"argp", &request_argument}),
    {0},
};
