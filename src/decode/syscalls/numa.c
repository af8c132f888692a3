/* Memory policies, and moving pages between nodes. */
#include "decode/rows.h"
#include "decode/syscalls/families.h"
#include "decode/uapi/processes.h"

#include <inttypes.h>

/* clang-format off */

#define POLICY(name) NAMED(name, ~(uint64_t)K(MPOL_MODE_FLAGS))
#define POLICIES \
    POLICY(MPOL_DEFAULT), POLICY(MPOL_PREFERRED), POLICY(MPOL_BIND), \
    POLICY(MPOL_INTERLEAVE), POLICY(MPOL_LOCAL), POLICY(MPOL_PREFERRED_MANY), \
    POLICY(MPOL_WEIGHTED_INTERLEAVE)

static CONSTANTS(policies, "MPOL_???", POLICIES);
static CONSTANTS(modes, "MPOL_???",
    POLICIES, NAMES(MPOL_F_STATIC_NODES, MPOL_F_RELATIVE_NODES, MPOL_F_NUMA_BALANCING));
static CONSTANTS(query_flags, "MPOL_F_???", NAMES(MPOL_F_NODE, MPOL_F_ADDR, MPOL_F_MEMS_ALLOWED));
static CONSTANTS(bind_flags, "MPOL_MF_???", NAMES(MPOL_MF_STRICT, MPOL_MF_MOVE, MPOL_MF_MOVE_ALL));
static CONSTANTS(move_flags, "MPOL_MF_???", NAMES(MPOL_MF_MOVE, MPOL_MF_MOVE_ALL));

/* clang-format on */

static struct value *show_node_word(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t word)
{
    int digits = 2 * (int)decoder->abi->word_size;
    return marked(
        show_symbol(decoder, word, arena_printf(decoder->arena, "%#0*" PRIx64, digits, word)),
        MARK_UNSTYLED);
}

static const struct type node_word = {.width = WORD, .show = show_node_word};

/* The kernel looks at one bit fewer than it is told to. */
static struct value *show_nodes(struct decoder *decoder, const struct type *pointer,
                                uint64_t address)
{
    uint64_t bits = pointer_count(decoder, pointer);
    uint64_t word_bits = 8 * (uint64_t)decoder->abi->word_size;
    uint64_t count = (bits + word_bits - 2) / word_bits;
    if ((bits && !count) || (count && decoder->error))
        return show_address(decoder, address);
    return show_array_at(decoder, &node_word, address, count);
}

static struct value *show_page_status(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t status)
{
    return show_negated_errno(decoder, (int)status);
}

/* clang-format off */

#define NODES(way, n) \
    POINTER(way, ONE, .flags = TYPE_NEEDS_STOP, .show = show_nodes, .count = ARG(n))

const struct syscall_row numa_syscalls[] = {
    SYSCALL("mbind", CLASS_MEMORY, ULONG,
        {"addr", ADDR}, {"len", ULONG}, {"mode", FLAGS_OF(WORD, modes)}, {"nodemask", NODES(IN, 4)},
        {"maxnode", ULONG}, {"flags", FLAGS(bind_flags)}),
    SYSCALL("set_mempolicy", CLASS_MEMORY, ULONG,
        {"mode", FLAGS(modes)}, {"nodemask", NODES(IN, 2)}, {"maxnode", ULONG}),
    SYSCALL("get_mempolicy", CLASS_MEMORY, ULONG,
        {"mode", OUT(ENUM(policies))}, {"nodemask", NODES(LATE, 2)}, {"maxnode", ULONG},
        {"addr", ADDR}, {"flags", FLAGS_OF(WORD, query_flags)}),
    SYSCALL("set_mempolicy_home_node", CLASS_MEMORY, ULONG,
        {"start", ADDR}, {"len", ULONG}, {"home_node", ULONG}, {"flags", HEX_LONG}),
    SYSCALL("migrate_pages", CLASS_MEMORY, ULONG,
        {"pid", PID}, {"maxnode", ULONG}, {"old_nodes", NODES(IN, 1)}, {"new_nodes", NODES(IN, 1)}),
    SYSCALL("move_pages", CLASS_MEMORY, ULONG,
        {"pid", PID}, {"count", ULONG}, {"pages", IN_ARRAY(ADDR, ARG(1))},
        {"nodes", IN_ARRAY(INT, ARG(1))},
        {"status", OUT_ARRAY(SHOWN_BY(4, show_page_status), ARG(1))}, {"flags", FLAGS(move_flags)}),
    {0},
};
