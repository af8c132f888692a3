/* Mapping, protecting and locking memory. */
#include "arch/layouts.h"
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

#include <unistd.h>

/* clang-format off */

CONSTANTS(protection_flags, "PROT_???",
    {"PROT_NONE", 0}, {"PROT_READ", 0x1}, {"PROT_WRITE", 0x2}, {"PROT_EXEC", 0x4}, {"PROT_SEM", 0x8},
    {"PROT_GROWSDOWN", 0x1000000}, {"PROT_GROWSUP", 0x2000000}, PORT_PROT_FLAGS);

static CONSTANTS(map_types, "MAP_???",
    {"MAP_FILE", 0}, {"MAP_SHARED", 1}, {"MAP_PRIVATE", 2}, {"MAP_SHARED_VALIDATE", 3},
    {"MAP_DROPPABLE", 8});

#define MAP_MODIFIERS \
    {"MAP_FIXED", 0x10}, {"MAP_ANONYMOUS", 0x20}, PORT_MAP_FLAGS \
    {"MAP_NORESERVE", 0x4000}, {"MAP_POPULATE", 0x8000}, {"MAP_NONBLOCK", 0x10000}, \
    {"MAP_GROWSDOWN", 0x100}, {"MAP_DENYWRITE", 0x800}, {"MAP_EXECUTABLE", 0x1000}, \
    {"MAP_LOCKED", 0x2000}, {"MAP_STACK", 0x20000}, {"MAP_HUGETLB", 0x40000}, {"MAP_SYNC", 0x80000}, \
    {"MAP_FIXED_NOREPLACE", 0x100000}

static CONSTANTS(map_modifiers, NULL, MAP_MODIFIERS);
static CONSTANTS(map_flags, NULL,
    {"MAP_FILE", 0, 0xf}, {"MAP_SHARED", 1, 0xf}, {"MAP_PRIVATE", 2, 0xf},
    {"MAP_SHARED_VALIDATE", 3, 0xf}, {"MAP_DROPPABLE", 8, 0xf}, MAP_MODIFIERS);

static CONSTANTS(remap_flags, "MREMAP_???",
    {"MREMAP_MAYMOVE", 1}, {"MREMAP_FIXED", 2}, {"MREMAP_DONTUNMAP", 4});
static CONSTANTS(sync_flags, "MS_???", {"MS_SYNC", 4}, {"MS_ASYNC", 1}, {"MS_INVALIDATE", 2});
static CONSTANTS(lock_all_flags, "MCL_???", {"MCL_CURRENT", 1}, {"MCL_FUTURE", 2}, {"MCL_ONFAULT", 4});
static CONSTANTS(lock_flags, "MLOCK_???", {"MLOCK_ONFAULT", 1});

static CONSTANTS(memory_advice, "MADV_???",
    {"MADV_NORMAL", 0}, {"MADV_RANDOM", 1}, {"MADV_SEQUENTIAL", 2}, {"MADV_WILLNEED", 3},
    {"MADV_DONTNEED", 4}, {"MADV_FREE", 8}, {"MADV_REMOVE", 9}, {"MADV_DONTFORK", 10},
    {"MADV_DOFORK", 11}, {"MADV_MERGEABLE", 12}, {"MADV_UNMERGEABLE", 13}, {"MADV_HUGEPAGE", 14},
    {"MADV_NOHUGEPAGE", 15}, {"MADV_DONTDUMP", 16}, {"MADV_DODUMP", 17}, {"MADV_WIPEONFORK", 18},
    {"MADV_KEEPONFORK", 19}, {"MADV_COLD", 20}, {"MADV_PAGEOUT", 21}, {"MADV_POPULATE_READ", 22},
    {"MADV_POPULATE_WRITE", 23}, {"MADV_DONTNEED_LOCKED", 24}, {"MADV_COLLAPSE", 25},
    {"MADV_HWPOISON", 100}, {"MADV_SOFT_OFFLINE", 101}, {"MADV_GUARD_INSTALL", 102},
    {"MADV_GUARD_REMOVE", 103});

static CONSTANTS(memfd_flags, "MFD_???",
    {"MFD_CLOEXEC", 0x1}, {"MFD_ALLOW_SEALING", 0x2}, {"MFD_HUGETLB", 0x4}, {"MFD_NOEXEC_SEAL", 0x8},
    {"MFD_EXEC", 0x10});
static CONSTANTS(secret_flags, NULL, {"O_CLOEXEC", 02000000});
static CONSTANTS(userfault_flags, "UFFD_???",
    {"UFFD_USER_MODE_ONLY", 1}, {"O_NONBLOCK", 04000}, {"O_CLOEXEC", 02000000});
static CONSTANTS(key_rights, "PKEY_???",
    {"PKEY_UNRESTRICTED", 0}, {"PKEY_DISABLE_ACCESS", 1}, {"PKEY_DISABLE_WRITE", 2},
    {"PKEY_DISABLE_EXECUTE", 4});
static CONSTANTS(shadow_stack_flags, "SHADOW_STACK_???", {"SHADOW_STACK_SET_TOKEN", 1});

static CONSTANTS(barrier_commands, "MEMBARRIER_CMD_???",
    {"MEMBARRIER_CMD_QUERY", 0}, {"MEMBARRIER_CMD_GLOBAL", 0x1},
    {"MEMBARRIER_CMD_GLOBAL_EXPEDITED", 0x2}, {"MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED", 0x4},
    {"MEMBARRIER_CMD_PRIVATE_EXPEDITED", 0x8}, {"MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED", 0x10},
    {"MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE", 0x20},
    {"MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE", 0x40},
    {"MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ", 0x80},
    {"MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ", 0x100},
    {"MEMBARRIER_CMD_GET_REGISTRATIONS", 0x200});
static CONSTANTS(barrier_flags, "MEMBARRIER_CMD_FLAG_???", {"MEMBARRIER_CMD_FLAG_CPU", 1});

/* clang-format on */

enum {
    MMAP2_UNIT = 4096,
    MAP_TYPE_MASK = 0xf
};

struct value *show_with_huge_size(struct decoder *decoder, struct value *flags, uint32_t word,
                                  const char *shift_name)
{
    if (!flags || (word & HUGE_SIZE_MASK)) {
        struct value *size = show_joined(decoder, show_unsigned(decoder, word >> HUGE_SIZE_SHIFT),
                                         "<<", show_text(decoder, shift_name));
        flags = show_joined(decoder, flags, "|", size);
    }
    if (flags->kind == VALUE_JOIN)
        marked(flags, MARK_ONE_WORD)->number = word;
    return flags;
}

static struct value *show_map_flags(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t word)
{
    uint64_t flags = (uint32_t)word & ~HUGE_SIZE_MASK;
    uint64_t modifiers = flags & ~(uint64_t)MAP_TYPE_MASK;
    struct value *value =
        constant_name(&map_types, word & MAP_TYPE_MASK)
            ? show_flags(decoder, &map_flags, flags)
            : show_joined(decoder, show_enum(decoder, &map_types, word & MAP_TYPE_MASK), "|",
                          modifiers ? show_flags(decoder, &map_modifiers, modifiers) : NULL);
    if (word == flags && value->kind == VALUE_FLAGS)
        return value;
    return show_standing_for(decoder,
                             show_with_huge_size(decoder, value, (uint32_t)word, "MAP_HUGE_SHIFT"),
                             show_hex(decoder, word));
}

static struct value *show_memfd_flags(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t word)
{
    uint64_t flags = word & ~HUGE_SIZE_MASK;
    if (!word)
        return show_flags(decoder, &memfd_flags, 0);
    struct value *named = flags ? show_flags(decoder, &memfd_flags, flags) : NULL;
    return show_standing_for(decoder,
                             show_with_huge_size(decoder, named, (uint32_t)word, "MFD_HUGE_SHIFT"),
                             show_hex(decoder, word));
}

static struct value *show_page_offset(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t pages)
{
    return show_hex(decoder, pages * MMAP2_UNIT);
}

static struct value *show_resident(struct decoder *decoder, UNUSED const struct type *type,
                                   uint64_t byte)
{
    return show_unsigned(decoder, byte & 1);
}

static const struct type resident = {.width = 1, .show = show_resident};

static struct value *show_residency(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t address)
{
    uint64_t page = (uint64_t)getpagesize();
    uint64_t size = argument(decoder, 1);
    if (size && !succeeded(decoder))
        return show_address(decoder, address);
    return show_array_at(decoder, &resident, address, size / page + (size % page != 0));
}

static struct value *show_barriers(struct decoder *decoder, UNUSED const struct type *type,
                                   uint64_t supported)
{
    if (supported)
        add_note(decoder, NULL, show_flags(decoder, &barrier_commands, supported));
    return show_hex(decoder, supported);
}

/* clang-format off */

#define RANGE      {"addr", ADDR}, {"length", ULONG}
#define PROTECTION {"prot", FLAGS_OF(WORD, protection_flags)}
#define MAP(offset) \
    CALL(HEX_LONG, RANGE, PROTECTION, {"flags", SHOWN_BY(WORD, show_map_flags)}, {"fd", FD}, {"offset", offset})
const struct type iovec_addresses = {STRUCT_OF({"iov_base", ADDR}, {"iov_len", ULONG})};
#define RANGES(count_at) IN_ARRAY(&iovec_addresses, ARG(count_at))
#define OTHER_PROCESS {"liovcnt", ULONG}, {"remote_iov", RANGES(4)}, {"riovcnt", ULONG}, {"flags", ULONG}

const struct syscall_row memory_syscalls[] = {
    SYSCALL("brk", CLASS_MEMORY, HEX_LONG, {"addr", ADDR}),
    SYSCALL("mmap", CLASS_DESC | CLASS_MEMORY, HEX_LONG,
        {NULL, BY_WORD_SIZE(MAP(HEX_LONG), IN_BLOCK(MAP(HEX_LONG), 6))}),
    {"mmap2", CLASS_DESC | CLASS_MEMORY, MAP(SHOWN_BY(WORD, show_page_offset))},
    SYSCALL("munmap mlock munlock", CLASS_MEMORY, ULONG, RANGE),
    SYSCALL("mremap", CLASS_MEMORY, HEX_LONG,
        {"old_address", ADDR}, {"old_size", ULONG}, {"new_size", ULONG},
        {"flags", FLAGS_OF(WORD, remap_flags)},
        {"new_address", CHOICE(CASES({NULL, 3, 3, ADDR}, {NULL, 5, 5, ADDR}), VOID, ARG(3))}),
    SYSCALL("remap_file_pages", CLASS_MEMORY, ULONG,
        {"addr", ADDR}, {"size", ULONG}, PROTECTION, {"pgoff", ULONG},
        {"flags", SHOWN_BY(WORD, show_map_flags)}),
    SYSCALL("map_shadow_stack", CLASS_MEMORY, ULONG,
        {"addr", ADDR}, {"len", ULONG}, {"flags", FLAGS(shadow_stack_flags)}),

    SYSCALL("mprotect", CLASS_MEMORY, ULONG, RANGE, PROTECTION),
    SYSCALL("pkey_mprotect", CLASS_MEMORY, ULONG, RANGE, PROTECTION, {"pkey", INT}),
    SYSCALL("pkey_alloc", 0, ULONG, {"flags", HEX_LONG}, {"access_rights", FLAGS_OF(WORD, key_rights)}),
    SYSCALL("pkey_free", 0, ULONG, {"pkey", INT}),
    SYSCALL("mseal", CLASS_MEMORY, ULONG, RANGE, {"flags", HEX_LONG}),
    SYSCALL("msync", CLASS_MEMORY, ULONG, RANGE, {"flags", FLAGS(sync_flags)}),
    SYSCALL("madvise", CLASS_MEMORY, ULONG, RANGE, {"advice", ENUM(memory_advice)}),
    SYSCALL("mincore", CLASS_MEMORY, ULONG, RANGE, {"vec", HOOK(LATE, show_residency)}),
    SYSCALL("mlock2", CLASS_MEMORY, ULONG, RANGE, {"flags", FLAGS(lock_flags)}),
    SYSCALL("mlockall", CLASS_MEMORY, ULONG, {"flags", FLAGS(lock_all_flags)}),
    SYSCALL("munlockall", CLASS_MEMORY, ULONG, NO_ARGS),

    SYSCALL("memfd_create", CLASS_DESC, FD,
        {"name", STRING}, {"flags", SHOWN_BY(4, show_memfd_flags)}),
    SYSCALL("memfd_secret", CLASS_DESC, FD, {"flags", FLAGS(secret_flags)}),
    SYSCALL("userfaultfd", CLASS_DESC, FD, {"flags", FLAGS(userfault_flags)}),
    SYSCALL("membarrier", 0,
        CHOICE(CASES({NULL, 0, .type = SHOWN_BY(WORD, show_barriers)}), ULONG, ARG(0)),
        {"cmd", ENUM(barrier_commands)}, {"flags", FLAGS(barrier_flags)},
        {"cpu_id", IF_ANY(1, INT, VOID, ARG(1))}),

    SYSCALL("process_vm_readv", 0, ULONG, {"pid", PID}, {"local_iov", OUT_IOVEC(ARG(2))}, OTHER_PROCESS),
    SYSCALL("process_vm_writev", 0, ULONG, {"pid", PID}, {"local_iov", IN_IOVEC(ARG(2))}, OTHER_PROCESS),
    SYSCALL("process_madvise", CLASS_DESC, ULONG,
        {"pidfd", FD}, {"iovec", RANGES(2)}, {"n", ULONG}, {"advice", ENUM(memory_advice)},
        {"flags", HEX}),
    SYSCALL("process_mrelease", CLASS_DESC, ULONG, {"pidfd", FD}, {"flags", HEX}),
    {0},
};
