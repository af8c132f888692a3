/* Directories, and watching them. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/files.h"

#include <string.h>

/* clang-format off */

static CONSTANTS(entry_types, "DT_???",
    NAMES(DT_UNKNOWN, DT_FIFO, DT_CHR, DT_DIR, DT_BLK, DT_REG, DT_LNK, DT_SOCK, DT_WHT));

static CONSTANTS(watch_events, "IN_???",
    NAMES(IN_ACCESS, IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, IN_CLOSE_NOWRITE, IN_OPEN,
          IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE, IN_DELETE, IN_DELETE_SELF, IN_MOVE_SELF,
          IN_UNMOUNT, IN_Q_OVERFLOW, IN_IGNORED, IN_ONLYDIR, IN_DONT_FOLLOW, IN_EXCL_UNLINK,
          IN_MASK_CREATE, IN_MASK_ADD, IN_ISDIR, IN_ONESHOT));

static CONSTANTS(inotify_flags, "IN_???", NAMES(IN_NONBLOCK, IN_CLOEXEC));

/* The name follows each of these. In the older one the type is the record's last byte. */
static const struct type old_entry = {.flags = TYPE_PACKED, STRUCT_OF(
    {"d_ino", ULONG}, {"d_off", ULONG}, {"d_reclen", U16})};
static const struct type entry64 = {.flags = TYPE_PACKED, STRUCT_OF(
    {"d_ino", U64}, {"d_off", IF_STRACE(U64, S64)}, {"d_reclen", U16},
    {"d_type", ENUM_OF(1, entry_types)})};

/* clang-format on */

enum {
    LISTING_LIMIT = 64 << 20,
    NAME_LIMIT = 256
};

struct listing {
    const struct type *header;
    const uint8_t *bytes;
    size_t size, readable, header_size, length_offset;
};

/* `size` bytes of it are there. A `flaw` is a comment on its length. */
static struct value *show_entry(struct decoder *decoder, const struct listing *listing,
                                size_t offset, size_t size, const char *flaw)
{
    const uint8_t *bytes = listing->bytes + offset;
    struct value *entry = show_copied(decoder, listing->header, bytes, listing->header_size);
    entry->first->next->next->comment = flaw;
    if (size <= listing->header_size)
        return entry;
    bool ends_in_type = listing->header == &old_entry;
    size_t name_size = min_u64(size - listing->header_size - ends_in_type, NAME_LIMIT);
    size_t readable = listing->readable - offset;
    target_addr address = argument(decoder, 1) + offset;
    const uint8_t *name = bytes + listing->header_size;
    size_t name_room = min_u64(name_size, readable - listing->header_size);
    if (name_room < name_size && !memchr(name, 0, name_room))
        value_add(entry, "d_name", show_address(decoder, address + listing->header_size));
    else if (name_size)
        value_add(entry, "d_name", show_terminated(decoder, name, name_room));
    if (ends_in_type)
        value_add(entry, "d_type",
                  size <= readable ? show_enum(decoder, &entry_types, bytes[size - 1])
                                   : show_address(decoder, address + size - 1));
    return entry;
}

/* What is wrong with an entry's length, or NULL. */
static const char *length_flaw(struct decoder *decoder, size_t length, size_t least, size_t most)
{
    if (length < least)
        return arena_printf(decoder->arena, "%zu bytes underflow", least - length);
    return length > most ? arena_printf(decoder->arena, "%zu bytes overflow", length - most) : NULL;
}

/* Ends the entries with what lies from `offset` on, which is no whole header. */
static struct value *with_rest(struct decoder *decoder, const struct listing *listing,
                               struct value *entries, size_t offset)
{
    target_addr address = argument(decoder, 1) + offset;
    size_t size = listing->size - offset;
    struct value *rest = size < listing->header_size
                             ? marked(show_bytes_at(decoder, address, size), MARK_HEX_BYTES)
                             : NULL;
    if (!offset)
        return rest ? rest : show_address(decoder, address);
    /* The last entry has said already where the memory ends. */
    if (entries->last && entries->last->last->kind == VALUE_ADDRESS)
        rest = show_empty(decoder, VALUE_MORE);
    if (!value_add(entries, NULL, rest))
        add_fault(decoder, entries, address);
    return entries;
}

static struct value *show_entries(struct decoder *decoder, const struct listing *listing)
{
    struct value *entries = show_empty(decoder, VALUE_ARRAY);
    bool is_full = decoder->options->unabbreviated;
    const char *flaw = NULL;
    size_t count = 0;
    size_t offset = 0;
    for (; !flaw && offset + listing->header_size <= listing->readable; count++) {
        size_t length = load_number(listing->bytes + offset + listing->length_offset, 2);
        size_t size = min_u64(length, listing->size - offset);
        flaw = length_flaw(decoder, length, listing->header_size, listing->size - offset);
        if (is_full)
            value_add(entries, NULL, show_entry(decoder, listing, offset, size, flaw));
        offset += length < listing->header_size ? 0 : size;
    }
    bool has_rest = offset < listing->size;
    if (!flaw && offset + listing->header_size <= listing->size)
        note_short_read(decoder, (struct short_read){NULL, argument(decoder, 1) + offset,
                                                     excess(listing->readable, offset),
                                                     listing->header_size, .follows = !is_full});
    if (is_full)
        return has_rest && !flaw ? with_rest(decoder, listing, entries, offset) : entries;
    const char *lead = flaw ? arena_printf(decoder->arena, "d_reclen %s */ /* ", flaw) : "";
    return commented(
        show_address(decoder, argument(decoder, 1)),
        arena_printf(decoder->arena, "%s%zu%s entries", lead, count, has_rest ? "+" : ""));
}

static struct value *show_listing(struct decoder *decoder, const struct type *type,
                                  uint64_t address)
{
    struct listing listing = {type->target, .size = call_result(decoder),
                              .header_size = type_size(type->target, decoder->abi)};
    type_field(listing.header, "d_reclen", decoder->abi, &listing.length_offset);
    if (listing.size > min_u64((uint32_t)argument(decoder, 2), LISTING_LIMIT) ||
        decoder->options->terse)
        return show_address(decoder, address);
    uint8_t *bytes = arena_alloc(decoder->arena, listing.size);
    if (listing.size)
        listing.readable = decoder->memory->read(decoder->memory, address, bytes, listing.size);
    listing.bytes = bytes;
    return show_entries(decoder, &listing);
}

/* The oldest call returns one entry, and its length is that of the name. */
static struct value *show_one_entry(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t address)
{
    struct record record;
    if (!call_result(decoder) || !fetch_record(decoder, &old_entry, address, &record))
        return show_address(decoder, address);
    struct value *entry = show_members(decoder, &record);
    uint64_t length = min_u64(record_number(decoder, &record, "d_reclen"), NAME_LIMIT);
    value_add(entry, "d_name", show_string_at(decoder, address + record.size, length));
    return entry;
}

/* clang-format off */

#define LISTING(header) \
    {"fd", FD}, \
    {"dirp", OUT_BYTES(RESULT, .flags = TYPE_UNLIMITED, .target = (header), .show = show_listing)}, \
    {"count", UINT}

const struct syscall_row directory_syscalls[] = {
    SYSCALL("getdents", CLASS_DESC, ULONG, LISTING(&old_entry)),
    SYSCALL("getdents64", CLASS_DESC, ULONG, LISTING(&entry64)),
    SYSCALL("readdir", CLASS_DESC, ULONG,
        {"fd", FD}, {"dirp", HOOK(OUT, show_one_entry)},
        {"count", CHOICE(CASES({NULL, 1, .type = VOID}), UINT, ARG(2))}),
    SYSCALL("mkdir", CLASS_FILE, ULONG, {"pathname", PATH}, {"mode", PERMS}),
    SYSCALL("mkdirat", FILE_AT, ULONG, AT_PATH, {"mode", PERMS}),
    SYSCALL("rmdir chdir chroot", CLASS_FILE, ULONG, {"path", PATH}),
    SYSCALL("fchdir", CLASS_DESC, ULONG, {"fd", FD}),
    SYSCALL("getcwd", CLASS_FILE, ULONG,
        {"buf", POINTER(OUT, STRING, .flags = TYPE_WHOLE, .count = RESULT)}, {"size", ULONG}),

    SYSCALL("inotify_init", CLASS_DESC, FD, NO_ARGS),
    SYSCALL("inotify_init1", CLASS_DESC, FD, {"flags", FLAGS(inotify_flags)}),
    SYSCALL("inotify_add_watch", FILE_AT, ULONG,
        {"fd", FD}, {"pathname", PATH}, {"mask", FLAGS(watch_events)}),
    SYSCALL("inotify_rm_watch", CLASS_DESC, ULONG, {"fd", FD}, {"wd", INT}),
    {0},
};
