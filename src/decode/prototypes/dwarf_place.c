#include "decode/prototypes/dwarf_place.h"

#include "agent/go_convention.h"
#include "decode/prototypes/lenses.h"

#include <limits.h>

enum {
    LOCATION_LIMIT = 4, /* that hold at one address */
    STACK_LIMIT = 1 << 15,
};

/* The one operation that an attribute holds everywhere, or 0. */
static unsigned sole_operation(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Op *operations;
    size_t count;
    bool is_sole = dwarf_attr(die, attribute, &found) &&
                   dwarf_getlocation(&found, &operations, &count) == 0 && count == 1;
    return is_sole ? operations->atom : 0;
}

bool dwarf_is_in_frame(Dwarf_Die *die)
{
    return sole_operation(die, DW_AT_location) == DW_OP_fbreg;
}

static struct piece in_register(const Dwarf_Op *operation, const struct abi *abi)
{
    if (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31)
        return abi->calling->argument_in_register(operation->atom - DW_OP_reg0);
    if (operation->atom == DW_OP_regx && operation->number <= UINT_MAX)
        return abi->calling->argument_in_register((unsigned)operation->number);
    return (struct piece){PIECE_UNKNOWN};
}

/* An unused parameter is often "what this register held at entry". */
static struct piece at_entry(Dwarf_Attribute *location, const Dwarf_Op *operation,
                             const struct abi *abi)
{
    Dwarf_Attribute inner;
    Dwarf_Op *operations;
    size_t count;
    if ((operation->atom != DW_OP_entry_value && operation->atom != DW_OP_GNU_entry_value) ||
        dwarf_getlocation_attr(location, operation, &inner) != 0 ||
        dwarf_getlocation(&inner, &operations, &count) != 0 || count != 1)
        return (struct piece){PIECE_UNKNOWN};
    return in_register(operations, abi);
}

static struct value_place place_of(Dwarf_Die *function, Dwarf_Attribute *location,
                                   const Dwarf_Op *operations, size_t count, const struct abi *abi)
{
    struct value_place place = {0};
    if (count == 1 && operations->atom == DW_OP_fbreg) {
        if (operations->number < STACK_LIMIT &&
            sole_operation(function, DW_AT_frame_base) == DW_OP_call_frame_cfa)
            place.first = (struct piece){PIECE_STACK, (uint32_t)operations->number};
    } else if (count == 1) {
        place.first = in_register(operations, abi);
    } else if (count == 2 && operations[1].atom == DW_OP_stack_value) {
        place.first = at_entry(location, operations, abi);
    } else if (count == 4 && operations[1].atom == DW_OP_piece && operations[1].number == 8 &&
               operations[3].atom == DW_OP_piece) {
        place.second = in_register(&operations[2], abi);
        if (place.second.kind != PIECE_UNKNOWN)
            place.first = in_register(operations, abi);
    }
    return place;
}

static struct piece in_go_register(const Dwarf_Op *operation, const struct abi *abi)
{
    for (uint32_t i = 0; i < CALL_INTEGER_WORDS; i++)
        if (operation->atom == DW_OP_reg0 + go_argument_register(i))
            return (struct piece){PIECE_INTEGER, i};
    struct piece piece = in_register(operation, abi);
    return piece.kind == PIECE_FLOAT ? piece : (struct piece){PIECE_UNKNOWN};
}

/* Go gives each member a register. If all are whole words, the value runs on from the first. */
static struct piece go_place_of(const Dwarf_Op *operations, size_t count, size_t size,
                                const struct abi *abi)
{
    struct piece first = count ? in_go_register(operations, abi) : (struct piece){PIECE_UNKNOWN};
    bool is_whole = count <= 2
                        ? size <= abi->word_size && (count < 2 || operations[1].number == size)
                        : count % 2 == 0 && size == count / 2 * abi->word_size;
    for (size_t i = 0; is_whole && count > 2 && i < count; i += 2) {
        struct piece piece = in_go_register(&operations[i], abi);
        is_whole = piece.kind == PIECE_INTEGER && piece.index == first.index + i / 2 &&
                   operations[i + 1].atom == DW_OP_piece &&
                   operations[i + 1].number == abi->word_size;
    }
    return is_whole ? first : (struct piece){PIECE_UNKNOWN};
}

void dwarf_place_go_parameter(Dwarf_Die *die, target_addr entry, const struct abi *abi,
                              struct parameter *parameter)
{
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_attr(die, DW_AT_location, &location) &&
        dwarf_getlocation_addr(&location, entry, &operations, &count, 1) == 1)
        parameter->place.first =
            go_place_of(operations, count, type_size(parameter->type, abi), abi);
}

struct constant_type {
    struct type type;
    uint64_t value;
};

static struct value *show_constant(struct decoder *decoder, const struct type *type,
                                   uint64_t number UNUSED)
{
    return show_as(decoder, type->target, CONTAINER_OF(type, struct constant_type, type)->value);
}

void dwarf_place_parameter(Dwarf_Die *function, Dwarf_Die *die, target_addr entry,
                           const struct abi *abi, struct parameter *parameter)
{
    if (dwarf_hasattr(die, DW_AT_const_value) && is_integer(parameter->type)) {
        struct constant_type constant = {
            {.width = 1, .target = parameter->type, .show = show_constant},
            die_number(die, DW_AT_const_value)};
        parameter->type = keep_bytes(&constant, sizeof constant);
        parameter->place.first.kind = PIECE_PADDING;
        return;
    }
    Dwarf_Attribute location;
    Dwarf_Op *operations[LOCATION_LIMIT];
    size_t counts[LOCATION_LIMIT];
    int found = dwarf_attr(die, DW_AT_location, &location)
                    ? dwarf_getlocation_addr(&location, entry, operations, counts, LOCATION_LIMIT)
                    : 0;
    size_t size = type_size(parameter->type, abi);
    for (int i = 0; i < found && parameter->place.first.kind == PIECE_UNKNOWN; i++) {
        struct value_place place = place_of(function, &location, operations[i], counts[i], abi);
        size_t room = place.second.kind == PIECE_UNKNOWN ? 8 : 16;
        if (!parameter->is_by_reference && (place.first.kind == PIECE_STACK || size <= room))
            parameter->place = place;
    }
}
