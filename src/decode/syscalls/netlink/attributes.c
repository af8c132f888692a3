/* Walking netlink's attributes, and the kinds of value that several protocols have. */
#include "decode/syscalls/netlink/netlink.h"

#include <inttypes.h>
#include <linux/netlink.h>
#include <string.h>

enum {
    LIST_SIZE_LIMIT = 1 << 20, /* no item that starts past this is shown, even under -v */
    KIND_ATTRIBUTES = 8,       /* BY_KIND goes by one of the first few */
    KIND_SIZE = 16,
    LONGEST_LINK_ADDRESS = 32
};

static CONSTANTS(attribute_flags, NULL, {"NLA_F_NESTED", NLA_F_NESTED},
                 {"NLA_F_NET_BYTEORDER", NLA_F_NET_BYTEORDER});
const struct constants unnamed_attributes;

struct value *show_undecoded(struct decoder *decoder, struct span span)
{
    return marked(show_bytes_at(decoder, span.address, span.size), MARK_HEX_BYTES);
}

struct value *unboxed(struct value *list)
{
    return list->first && list->first == list->last ? list->first : list;
}

struct value *show_items(struct decoder *decoder, struct span span, const struct item_form *form,
                         void *context)
{
    struct value *list = show_empty(decoder, VALUE_ARRAY);
    target_addr start = span.address;
    for (uint64_t count = 0; span.size; count++) {
        uint8_t header[sizeof(struct nlmsghdr)];
        if (span.size < form->header_size) {
            value_add(list, NULL, show_undecoded(decoder, span));
            break;
        }
        if (!fetch(decoder, span.address, header, form->header_size)) {
            if (!count)
                return show_address(decoder, span.address);
            add_fault(decoder, list, span.address);
            break;
        }
        if (count == item_limit(decoder) || span.address - start > LIST_SIZE_LIMIT) {
            value_add(list, NULL, show_empty(decoder, VALUE_MORE));
            break;
        }
        uint64_t length = load_number(header, form->length_size);
        struct span item = part_of(span, 0, max_u64(length, form->header_size));
        value_add(list, NULL, form->show(decoder, item, header, context));
        if (length < form->header_size)
            break;
        span = rest_of(span, align_up(length, NLA_ALIGNTO));
    }
    return unboxed(list);
}

static struct value *show_counted(struct decoder *decoder, const struct type *pointer,
                                  struct span span)
{
    struct type counted = *pointer;
    counted.count = (struct source){SOURCE_CONSTANT, (uint32_t)span.size};
    struct value *value = show_as(decoder, &counted, span.address);
    return value ? value : show_undecoded(decoder, span);
}

static bool fits(const struct decoder *decoder, const struct type *type, uint64_t size)
{
    return type != VOID && size >= (type->least ? type->least : type_size(type, decoder->abi)) &&
           (!type->most || size <= type->most);
}

void add_span(struct decoder *decoder, struct value *list, const struct type *type,
              struct span span)
{
    type = resolve_type(decoder, type);
    if (type->kind == TYPE_POINTER || !fits(decoder, type, span.size)) {
        value_add(list, NULL,
                  type->kind == TYPE_POINTER ? show_counted(decoder, type, span)
                                             : show_undecoded(decoder, span));
        return;
    }
    size_t size = min_u64(type_size(type, decoder->abi), span.size);
    uint8_t *bytes = arena_alloc(decoder->arena, size);
    if (size && !fetch(decoder, span.address, bytes, size)) {
        value_add(list, NULL, show_address(decoder, span.address));
        return;
    }
    if (size)
        value_add(list, NULL, show_copied(decoder, type, bytes, size));
    if (type->kind != TYPE_STRUCT)
        return;
    const struct record *outer = decoder->record;
    struct record record = {type, bytes, size, .outer = outer};
    decoder->record = &record;
    span = rest_of(span, align_up(size, NLA_ALIGNTO));
    if (type->constants)
        value_add(list, NULL, show_attributes(decoder, type, span));
    else if (type->target && span.size)
        add_span(decoder, list, type->target, span);
    decoder->record = outer;
}

struct nest {
    const struct type *holder;
    struct span earlier[KIND_ATTRIBUTES];
};

static const struct type *type_of_kind(struct decoder *decoder, const struct type *choice,
                                       struct span text)
{
    char kind[KIND_SIZE + 1] = "";
    if (!text.size || text.size > KIND_SIZE || !fetch(decoder, text.address, kind, text.size))
        return choice->target;
    const struct constant *entry = constant_by_name(choice->constants, kind);
    return entry && !strcmp(entry->name, kind) ? entry->type : choice->target;
}

static struct value *show_attribute(struct decoder *decoder, struct span span, const uint8_t *bytes,
                                    void *context)
{
    struct nest *nest = context;
    const struct type *holder = nest->holder;
    struct nlattr header;
    memcpy(&header, bytes, sizeof header);
    unsigned number = header.nla_type & NLA_TYPE_MASK;
    struct value *kind = show_enum(decoder, holder->constants, number);
    for (unsigned flag = NLA_F_NET_BYTEORDER; flag <= NLA_F_NESTED; flag <<= 1)
        if (header.nla_type & flag)
            kind = show_joined(decoder, show_enum(decoder, &attribute_flags, flag), "|", kind);
    struct value *shown = show_empty(decoder, VALUE_STRUCT);
    value_add(shown, "nla_len", show_unsigned(decoder, header.nla_len));
    value_add(shown, "nla_type", kind);
    span = rest_of(span, sizeof header);
    if (!span.size)
        return shown;
    if (number < KIND_ATTRIBUTES)
        nest->earlier[number] = span;

    struct type choice = {TYPE_CHOICE, .constants = holder->constants,
                          .target = holder->target ? holder->target : VOID};
    const struct type *type = choice_pick(&choice, number);
    if (type->kind == TYPE_CHOICE && type->selector.kind == SOURCE_NONE)
        type = choice_pick(type, number);
    else if (type->kind == TYPE_CHOICE && type->selector.kind == SOURCE_CONSTANT)
        type = type_of_kind(decoder, type, nest->earlier[type->selector.index]);
    struct value *list = show_boxed(decoder, shown);
    add_span(decoder, list, type, span);
    return list;
}

struct value *show_attributes(struct decoder *decoder, const struct type *holder, struct span span)
{
    static const struct item_form form = {sizeof(uint16_t), sizeof(struct nlattr), show_attribute};
    return span.size ? show_items(decoder, span, &form, &(struct nest){holder}) : NULL;
}

/* Text that lacks its terminator is shown as if it went on. In hexadecimal, strace shows any so. */
static struct value *show_attribute_text(struct decoder *decoder, const struct type *pointer,
                                         uint64_t address)
{
    struct value *text = show_pointer(decoder, pointer, address);
    bool goes_on = text->kind == VALUE_STRING &&
                   (!(text->marks & MARK_TRIMMED) || decoder->options->like_strace);
    return marked(text, goes_on ? MARK_TRUNCATED : 0);
}

const struct type attribute_text = {TYPE_POINTER, TYPE_TRIMMED, .shape = SHAPE_BYTES,
                                    .show = show_attribute_text};

/* strace takes a link's family for its kind of hardware, and cuts the address to suit that. */
static size_t strace_address_size(uint64_t family)
{
    static const uint8_t sizes[] = {
        [0] = 7, [1] = 6, [3] = 7, [6] = 6, [7] = 1, [15] = 2, [24] = 16, [27] = 8, [32] = 20};
    return family < sizeof sizes && sizes[family] ? sizes[family] : LONGEST_LINK_ADDRESS;
}

struct value *show_link_address(struct decoder *decoder, const struct type *pointer,
                                uint64_t address)
{
    uint8_t bytes[LONGEST_LINK_ADDRESS];
    size_t size = span_of(pointer, address).size;
    if (size > sizeof bytes)
        return NULL;
    if (!fetch(decoder, address, bytes, size))
        return show_address(decoder, address);
    struct value *whole = show_hardware_address(decoder, bytes, size);
    if (!pointer->selector.kind || !decoder->options->like_strace)
        return whole;
    size = min_u64(size, strace_address_size(source_number(decoder, pointer->selector)));
    whole->text = show_hardware_address(decoder, bytes, size)->text;
    return whole;
}

struct value *show_counters(struct decoder *decoder, const struct type *pointer, uint64_t address)
{
    const struct type *type = pointer->target;
    struct span span = span_of(pointer, address);
    if (span.size < type_size(type, decoder->abi) && span.size % type->fields->type->width)
        return NULL;
    struct value *list = show_empty(decoder, VALUE_ARRAY);
    add_span(decoder, list, type, span);
    return unboxed(list);
}

struct value *show_item_array(struct decoder *decoder, const struct type *pointer, uint64_t address)
{
    uint64_t count = span_of(pointer, address).size / type_size(pointer->target, decoder->abi);
    return count ? show_array_at(decoder, pointer->target, address, count) : NULL;
}

static struct value *index_items(struct decoder *decoder, const struct value *array,
                                 const struct constants *names, bool has_names, bool has_numbers)
{
    struct value *indexed = show_empty(decoder, VALUE_ARRAY);
    unsigned index = 0;
    value_for_each (item, array) {
        const char *name = constant_name(names, index);
        const char *label = name;
        if (!has_names)
            label = arena_printf(decoder->arena, "%u", index);
        else if (has_numbers || !name)
            label =
                arena_printf(decoder->arena, "%u /* %s */", index, name ? name : names->unknown);
        struct value *copy = arena_copy(decoder->arena, item, sizeof *item);
        copy->next = NULL;
        value_add(indexed, item->kind == VALUE_MORE ? NULL : label, marked(copy, MARK_INDEXED));
        index++;
    }
    return indexed;
}

struct value *with_indices(struct decoder *decoder, struct value *array,
                           const struct constants *names)
{
    if (!array || array->kind != VALUE_ARRAY)
        return array;
    return show_by_style(decoder, index_items(decoder, array, names, true, false),
                         index_items(decoder, array, names, false, true),
                         index_items(decoder, array, names, true, true));
}

struct value *show_indexed_items(struct decoder *decoder, const struct type *pointer,
                                 uint64_t address)
{
    return with_indices(decoder, show_item_array(decoder, pointer, address), pointer->constants);
}

struct value *show_fractions(struct decoder *decoder, const struct type *type, uint64_t number)
{
    int digits = (int)type->count.index;
    uint64_t unit = digits == 2 ? 100 : 1000;
    struct value *value = marked(show_symbol(decoder, number, NULL), MARK_RAW_UNSIGNED);
    if (number)
        value->comment = arena_printf(decoder->arena, "%" PRIu64 ".%0*" PRIu64 " s", number / unit,
                                      digits, number % unit);
    return value;
}

struct value *show_ipv4_member(struct decoder *decoder, const struct record *record)
{
    struct value *address = show_as(decoder, IPV4, load_number(record->bytes, sizeof(uint32_t)));
    address->raw = show_hex_bytes(decoder, record->bytes, record->size);
    return address;
}

struct value *show_ipv6_member(struct decoder *decoder, const struct record *record)
{
    return marked(show_ipv6_address(decoder, record), MARK_UNLABELLED);
}

struct value *show_address_member(struct decoder *decoder, const struct record *record)
{
    if (!record->size)
        return NULL;
    uint64_t family = source_number(decoder, record->type->selector);
    if (family == AF_INET && record->size >= sizeof(uint32_t))
        return show_ipv4_member(decoder, record);
    if (family == AF_INET6 && record->size >= 4 * sizeof(uint32_t))
        return show_ipv6_member(decoder, record);
    return show_hex_bytes(decoder, record->bytes, record->size);
}

struct value *show_with_address(struct decoder *decoder, const struct type *pointer,
                                uint64_t address)
{
    struct span span = span_of(pointer, address);
    struct record start;
    if (span.size < type_size(pointer->target, decoder->abi))
        return NULL;
    if (!fetch_record(decoder, pointer->target, address, &start))
        return show_address(decoder, address);
    struct value *members = show_members(decoder, &start);
    const struct field *last = pointer->target->fields;
    while (last[1].type)
        last++;
    span = rest_of(span, start.size);
    uint64_t family = record_number(decoder, &start, last->type->selector.field);
    size_t size = family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    uint8_t bytes[sizeof(struct in6_addr)];
    if (!span.size)
        return members;
    if ((family != AF_INET && family != AF_INET6) || span.size < size)
        value_add(members, last->name, show_undecoded(decoder, span));
    else if (!fetch(decoder, span.address, bytes, size))
        value_add(members, last->name, show_address(decoder, span.address));
    else if (family == AF_INET)
        value_add(members, last->name, show_as(decoder, IPV4, load_number(bytes, size)));
    else
        value_add(members, last->name,
                  show_ipv6_member(decoder, &(struct record){last->type, bytes, size}));
    return members;
}
