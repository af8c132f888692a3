#include "decode/prototypes/dwarf_type.h"

#include "base/map.h"
#include "base/vec.h"
#include "decode/prototypes/prototype.h"

enum {
    DEPTH_LIMIT = 48,
    SIZE_LIMIT = 1 << 24,
    /* How much of a struct is shown, and under -v. */
    BRIEF_MEMBERS = 8,
    BRIEF_WEIGHT = 64,
    BRIEF_BYTES = 8 << 10,
    FULL_WEIGHT = 1024,
};

struct builder {
    const struct abi *abi;
    const struct decode_options *options;
    unsigned depth;
};

const struct type type_char_pointer = {.width = WORD, .shown_as = VALUE_ADDRESS};

static struct dwarf_type build(struct builder *builder, Dwarf_Die *die);

static struct dwarf_type simple(const struct builder *builder, const struct type *type)
{
    size_t size = type ? type_size(type, builder->abi) : 0;
    return (struct dwarf_type){type, size == 16 ? 16 : 1, 1};
}

static const struct type *integer_type(uint64_t size, bool is_signed)
{
    static const struct type *const types[][2] = {
        [1] = {U8, S8},
        [2] = {U16, S16},
        [4] = {UINT, INT},
        [8] = {U64, S64},
        [16] = {&type_uint128, &type_int128},
    };
    return size < COUNT_OF(types) ? types[size][is_signed] : NULL;
}

static bool is_named(Dwarf_Die *die, const char *name)
{
    const char *own = dwarf_diename(die);
    return own && strcmp(own, name) == 0;
}

static const struct type *base_type(Dwarf_Die *die)
{
    uint64_t size = die_number(die, DW_AT_byte_size);
    switch (die_number(die, DW_AT_encoding)) {
    case DW_ATE_boolean:
        return size == 1 ? &type_bool : integer_type(size, false);
    case DW_ATE_signed_char:
    case DW_ATE_signed:
        return size == 1 && is_named(die, "char") ? &type_char : integer_type(size, true);
    case DW_ATE_unsigned_char:
    case DW_ATE_unsigned:
    case DW_ATE_UTF:
        return size == 1 && is_named(die, "char") ? &type_char : integer_type(size, false);
    case DW_ATE_float:
        if (size == sizeof(float) || size == sizeof(double))
            return size == sizeof(float) ? &type_float : &type_double;
        return is_named(die, "long double") ? &type_long_double : NULL;
    default:
        return NULL;
    }
}

static const struct type *enum_type(struct builder *builder, Dwarf_Die *die)
{
    Dwarf_Die underlying;
    const struct type *base = integer_type(die_number(die, DW_AT_byte_size), true);
    if (die_type(die, &underlying))
        base = build(builder, &underlying).type;
    if (!base || !is_integer(base))
        return NULL;
    size_t size = type_size(base, builder->abi);
    bool is_signed = base->flags & TYPE_SIGNED;
    VEC(struct constant) list = {0};
    die_for_each_child (child, die) {
        uint64_t bits = die_number(&child, DW_AT_const_value);
        if (dwarf_tag(&child) == DW_TAG_enumerator)
            vec_push(&list, (struct constant){die_name(&child),
                                              is_signed ? (uint64_t)sign_extend(bits, size)
                                                        : load_number(&bits, size)});
    }
    const struct type *type = enum_over(base, VALUE_SYMBOL, list.items, list.count);
    vec_deinit(&list);
    return type;
}

static const struct type *pointer_type(Dwarf_Die *die)
{
    Dwarf_Die target;
    bool is_text = dwarf_tag(die) == DW_TAG_pointer_type && die_type(die, &target) &&
                   dwarf_tag(&target) == DW_TAG_base_type && is_named(&target, "char");
    return is_text ? &type_char_pointer : ADDR;
}

static const struct type *const method_pointer = STRUCT({"function", ADDR}, {"adjustment", LONG});

static const struct type *member_pointer_type(Dwarf_Die *die)
{
    Dwarf_Die target;
    return die_type(die, &target) && dwarf_tag(&target) == DW_TAG_subroutine_type ? method_pointer
                                                                                  : LONG;
}

/* Several dimensions are shown as one. */
static struct dwarf_type array_type(struct builder *builder, Dwarf_Die *die)
{
    Dwarf_Die item_die;
    Dwarf_Word size = 0;
    if (die_flag(die, DW_AT_GNU_vector) || !die_type(die, &item_die))
        return (struct dwarf_type){0};
    struct dwarf_type array = build(builder, &item_die);
    if (!array.type)
        return array;
    if (dwarf_aggregate_size(die, &size) != 0 || size > SIZE_LIMIT)
        size = 0;
    uint32_t count = (uint32_t)(size / max_u64(type_size(array.type, builder->abi), 1));
    struct type type = {.kind = TYPE_ARRAY, .target = array.type, .count = FIXED(count)};
    if (array.type == &type_char)
        type = (struct type){.kind = TYPE_CHARS,
                             .flags = TYPE_TERMINATED,
                             .count = FIXED(count),
                             .show_record = show_char_array};
    else
        array.weight = (unsigned)min_u64(array.weight * min_u64(count, DEFAULT_STRING_LIMIT) + 1,
                                         FULL_WEIGHT + 1);
    array.type = keep_type(type);
    return array;
}

struct bit_field {
    struct type type;
    const struct type *base;
    unsigned shift, bits;
};

static struct value *show_bit_field(struct decoder *decoder, const struct record *record)
{
    const struct bit_field *field = CONTAINER_OF(record->type, struct bit_field, type);
    uint64_t top = load_number(record->bytes, record->size) << (64 - field->shift - field->bits);
    unsigned unused = 64 - field->bits;
    return show_as(decoder, field->base,
                   field->base->flags & TYPE_SIGNED ? (uint64_t)((int64_t)top >> unused)
                                                    : top >> unused);
}

/* DWARF 2 gives it as an expression, which adds it to the struct's address. */
static uint64_t byte_offset_of(Dwarf_Die *member)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *steps;
    size_t count;
    if (!dwarf_attr_integrate(member, DW_AT_data_member_location, &attribute))
        return 0;
    Dwarf_Word offset;
    if (dwarf_formudata(&attribute, &offset) == 0)
        return offset;
    bool is_sum = dwarf_getlocation(&attribute, &steps, &count) == 0 && count == 1 &&
                  steps->atom == DW_OP_plus_uconst;
    return is_sum ? steps->number : SIZE_LIMIT + 1;
}

/* DWARF before version 4 counts a bit field's place from the other end of its word. */
static uint64_t bit_offset_of(Dwarf_Die *member, size_t word_size)
{
    uint64_t offset = 8 * byte_offset_of(member);
    if (!dwarf_hasattr(member, DW_AT_bit_offset))
        return offset + die_number(member, DW_AT_data_bit_offset);
    return offset + 8 * word_size - die_number(member, DW_AT_bit_offset) -
           die_number(member, DW_AT_bit_size);
}

/* Its type is NULL if the member cannot be placed. */
static struct field place_member(const struct builder *builder, Dwarf_Die *member,
                                 const struct type *type)
{
    uint64_t offset = bit_offset_of(member, type_size(type, builder->abi));
    uint64_t bits = die_number(member, DW_AT_bit_size);
    unsigned shift = offset % 8;
    if (offset / 8 > SIZE_LIMIT || (bits && (bits > 64 - shift || !is_integer(type))))
        return (struct field){0};
    if (bits) {
        struct type bytes = {.kind = TYPE_CHARS,
                             .count = FIXED((uint32_t)(shift + bits + 7) / 8),
                             .show_record = show_bit_field};
        type = keep_bytes(&(struct bit_field){bytes, type, shift, (unsigned)bits},
                          sizeof(struct bit_field));
    }
    const char *name = dwarf_tag(member) == DW_TAG_member ? die_name(member) : NULL;
    bool is_table = name && strncmp(name, "_vptr", strlen("_vptr")) == 0;
    return (struct field){name, type, is_table ? FIELD_HIDDEN : 0, FIXED((uint32_t)(offset / 8))};
}

static bool refers_to(Dwarf_Die *parameter, Dwarf_Die *class)
{
    Dwarf_Die type;
    return die_type(parameter, &type) &&
           (dwarf_tag(&type) == DW_TAG_reference_type ||
            dwarf_tag(&type) == DW_TAG_rvalue_reference_type) &&
           die_type(&type, &type) && type.addr == class->addr;
}

static bool is_copy_constructor(Dwarf_Die *method, const char *name, Dwarf_Die *class)
{
    const char *class_name = dwarf_diename(class);
    if (!class_name || strlen(name) != strcspn(class_name, "<") ||
        strncmp(name, class_name, strlen(name)) != 0)
        return false;
    die_for_each_child (child, method) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && !die_flag(&child, DW_AT_artificial))
            return refers_to(&child, class);
    }
    return false;
}

/* What a class's methods say about copying it. gcc, unlike clang, does not state the conclusion. */
struct copying {
    bool is_nontrivial, has_deleted, has_usable;
};

static void note_method(struct copying *copying, Dwarf_Die *method, Dwarf_Die *class)
{
    const char *name = dwarf_diename(method);
    bool copies = name && is_copy_constructor(method, name, class);
    if (!copies && (!name || *name != '~'))
        copying->is_nontrivial |= die_number(method, DW_AT_virtuality) != DW_VIRTUALITY_none;
    else if (die_flag(method, DW_AT_deleted))
        copying->has_deleted |= copies;
    else if (die_flag(method, DW_AT_artificial) ||
             die_number(method, DW_AT_defaulted) == DW_DEFAULTED_in_class)
        copying->has_usable |= copies;
    else
        copying->is_nontrivial = true;
}

struct struct_builder {
    struct builder *builder;
    struct dwarf_type whole;
    size_t size;
    VEC(struct field) fields;
    bool is_cut, has_unknown_member;
};

static bool has_room_for(const struct struct_builder *parent, const struct field *field,
                         unsigned weight)
{
    const struct builder *builder = parent->builder;
    weight += parent->whole.weight;
    /* Every member of a small struct has a say in which registers it travels in. */
    if (builder->options->unabbreviated || parent->size <= CLASSIFIED_BYTES)
        return weight <= FULL_WEIGHT;
    return !parent->is_cut && parent->fields.count < BRIEF_MEMBERS && weight <= BRIEF_WEIGHT &&
           field->at.index + type_size(field->type, builder->abi) <= BRIEF_BYTES;
}

static void add_data_member(struct struct_builder *parent, Dwarf_Die *member)
{
    Dwarf_Die type_die;
    struct dwarf_type part = {0};
    if (die_number(member, DW_AT_virtuality))
        parent->whole.is_by_reference = true;
    else if (die_type(member, &type_die))
        part = build(parent->builder, &type_die);
    struct field field = {0};
    if (part.type)
        field = place_member(parent->builder, member, part.type);
    parent->has_unknown_member |= !field.type || part.is_opaque;
    parent->whole.is_by_reference |= part.is_by_reference || field.flags & FIELD_HIDDEN;
    parent->whole.alignment = (unsigned)max_u64(parent->whole.alignment, part.alignment);
    if (field.type && has_room_for(parent, &field, part.weight)) {
        vec_push(&parent->fields, field);
        parent->whole.weight += part.weight;
    } else {
        parent->is_cut = true;
    }
}

static void add_members_of(struct struct_builder *parent, Dwarf_Die *die)
{
    struct copying copying = {0};
    die_for_each_child (child, die) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inheritance ||
            (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration)))
            add_data_member(parent, &child);
        else if (tag == DW_TAG_subprogram)
            note_method(&copying, &child, die);
        else if (tag == DW_TAG_variant_part)
            parent->is_cut = true;
    }
    uint64_t stated = die_number(die, DW_AT_calling_convention);
    if (stated)
        parent->whole.is_by_reference = stated == DW_CC_pass_by_reference;
    else if (copying.is_nontrivial || (copying.has_deleted && !copying.has_usable))
        parent->whole.is_by_reference = true;
}

static struct dwarf_type struct_type(struct builder *builder, Dwarf_Die *die)
{
    struct struct_builder parent = {
        builder, {.alignment = 1, .weight = 1}, die_number(die, DW_AT_byte_size)};
    if (dwarf_hasattr(die, DW_AT_declaration) || parent.size > SIZE_LIMIT)
        return (struct dwarf_type){0};
    add_members_of(&parent, die);
    if (parent.is_cut)
        vec_push(&parent.fields, (struct field){NULL, &type_more, 0, FIXED(0)});
    vec_push(&parent.fields, (struct field){0});
    struct type type = {
        .kind = TYPE_STRUCT,
        .flags = dwarf_tag(die) == DW_TAG_union_type ? TYPE_UNION : 0,
        .width = (unsigned)parent.size,
        .fields = keep_bytes(parent.fields.items, parent.fields.count * sizeof(struct field)),
    };
    vec_deinit(&parent.fields);
    struct dwarf_type whole = parent.whole;
    uint64_t stated = die_number(die, DW_AT_alignment);
    if (stated <= SIZE_LIMIT && __builtin_popcountll(stated) == 1)
        whole.alignment = (unsigned)max_u64(whole.alignment, stated);
    /* Without all its members, there is no telling how it is passed. */
    whole.is_opaque =
        !whole.is_by_reference &&
        (parent.has_unknown_member || (parent.is_cut && parent.size <= CLASSIFIED_BYTES));
    whole.type = keep_type(type);
    return whole;
}

static struct dwarf_type build_new(struct builder *builder, Dwarf_Die *die)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_base_type:
        return simple(builder, base_type(die));
    case DW_TAG_enumeration_type:
        return simple(builder, enum_type(builder, die));
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
    case DW_TAG_unspecified_type:
        return simple(builder, pointer_type(die));
    case DW_TAG_ptr_to_member_type:
        return (struct dwarf_type){member_pointer_type(die), 1, 2};
    case DW_TAG_array_type:
        return array_type(builder, die);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return struct_type(builder, die);
    default:
        return (struct dwarf_type){0};
    }
}

static struct dwarf_type build(struct builder *builder, Dwarf_Die *die)
{
    static struct map built; /* by where the entry lies in memory */
    struct dwarf_type *type = map_get(&built, (uintptr_t)die->addr);
    if (type)
        return *type;
    /* It is empty meanwhile, which ends a type that holds itself. */
    type = keep_bytes(&(struct dwarf_type){0}, sizeof *type);
    if (builder->depth == DEPTH_LIMIT)
        return *type;
    map_put(&built, (uintptr_t)die->addr, type);
    builder->depth++;
    *type = build_new(builder, die);
    builder->depth--;
    return *type;
}

struct dwarf_type dwarf_type_of(Dwarf_Die *die, const struct abi *abi,
                                const struct decode_options *options)
{
    return build(&(struct builder){abi, options}, die);
}
