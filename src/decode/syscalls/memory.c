/* Mapping, protecting and locking memory. */
#include "arch/layouts.h"
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/processes.h"

#include <unistd.h>

/* clang-format off */

CONSTANTS(protection_flags, "PROT_???",
    NAMES(PROT_NONE, PROT_READ, PROT_WRITE, PROT_EXEC, PROT_SEM, PROT_GROWSDOWN, PROT_GROWSUP), PORT_PROT_FLAGS);

static CONSTANTS(map_types, "MAP_???",
    NAMES(MAP_FILE, MAP_SHARED, MAP_PRIVATE, MAP_SHARED_VALIDATE, MAP_DROPPABLE));

#define MAP_MODIFIERS \
    NAMES(MAP_FIXED, MAP_ANONYMOUS), PORT_MAP_FLAGS \
    NAMES(MAP_NORESERVE, MAP_POPULATE, MAP_NONBLOCK, MAP_GROWSDOWN, MAP_DENYWRITE, \
          MAP_EXECUTABLE, MAP_LOCKED, MAP_STACK, MAP_HUGETLB, MAP_SYNC, MAP_FIXED_NOREPLACE)

static CONSTANTS(map_modifiers, NULL, MAP_MODIFIERS);
static CONSTANTS(map_flags, NULL,
    NAMED(MAP_FILE, 0xf), NAMED(MAP_SHARED, 0xf), NAMED(MAP_PRIVATE, 0xf),
    NAMED(MAP_SHARED_VALIDATE, 0xf), NAMED(MAP_DROPPABLE, 0xf), MAP_MODIFIERS);

static CONSTANTS(remap_flags, "MREMAP_???", ALL(MREMAP_));
static CONSTANTS(sync_flags, "MS_???", NAMES(MS_SYNC, MS_ASYNC, MS_INVALIDATE));
static CONSTANTS(lock_all_flags, "MCL_???", ALL(MCL_));
static CONSTANTS(lock_flags, "MLOCK_???", NAMED(MLOCK_ONFAULT));

static CONSTANTS(memory_advice, "MADV_???",
    NAMES(MADV_NORMAL, MADV_RANDOM, MADV_SEQUENTIAL, MADV_WILLNEED, MADV_DONTNEED, MADV_FREE,
          MADV_REMOVE, MADV_DONTFORK, MADV_DOFORK, MADV_MERGEABLE, MADV_UNMERGEABLE,
          MADV_HUGEPAGE, MADV_NOHUGEPAGE, MADV_DONTDUMP, MADV_DODUMP, MADV_WIPEONFORK,
          MADV_KEEPONFORK, MADV_COLD, MADV_PAGEOUT, MADV_POPULATE_READ, MADV_POPULATE_WRITE,
          MADV_DONTNEED_LOCKED, MADV_COLLAPSE, MADV_HWPOISON, MADV_SOFT_OFFLINE,
          MADV_GUARD_INSTALL, MADV_GUARD_REMOVE));

static CONSTANTS(memfd_flags, "MFD_???",
    NAMES(MFD_CLOEXEC, MFD_ALLOW_SEALING, MFD_HUGETLB, MFD_NOEXEC_SEAL, MFD_EXEC));
static CONSTANTS(secret_flags, NULL, NAMED(O_CLOEXEC));
static CONSTANTS(userfault_flags, "UFFD_???", NAMES(UFFD_USER_MODE_ONLY, O_NONBLOCK, O_CLOEXEC));
static CONSTANTS(key_rights, "PKEY_???",
    NAMES(PKEY_UNRESTRICTED, PKEY_DISABLE_ACCESS, PKEY_DISABLE_WRITE, PKEY_DISABLE_EXECUTE));
static CONSTANTS(shadow_stack_flags, "SHADOW_STACK_???", NAMED(SHADOW_STACK_SET_TOKEN));

static CONSTANTS(barrier_commands, "MEMBARRIER_CMD_???",
    NAMES(MEMBARRIER_CMD_QUERY, MEMBARRIER_CMD_GLOBAL, MEMBARRIER_CMD_GLOBAL_EXPEDITED,
          MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, MEMBARRIER_CMD_PRIVATE_EXPEDITED,
          MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED,
          MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE,
          MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE,
          MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ,
          MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ, MEMBARRIER_CMD_GET_REGISTRATIONS));
static CONSTANTS(barrier_flags, "MEMBARRIER_CMD_FLAG_???", NAMED(MEMBARRIER_CMD_FLAG_CPU));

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
        add_note(decoder, NULL,
                 marked(show_flags(decoder, &barrier_commands, supported), MARK_BARE));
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
