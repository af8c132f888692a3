#include "decode/prototypes/dwarf_prototype.h"

#include "base/map.h"
#include "decode/prototypes/dwarf_place.h"
#include "decode/prototypes/dwarf_type.h"
#include "symbols/elf/go_table.h"
#include "symbols/object_file.h"

#include <string.h>

struct function {
    Dwarf_Die die;
    target_addr address;
    const struct abi *abi;
    const struct decode_options *options;
    Dwarf_Die parameters[PARAMETER_LIMIT];
    size_t count;
    bool is_open;
    int spare_steps; /* of a capture plan: strings in structs are shown while any are left */
};

static int index_function(Dwarf_Die *die, void *functions)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (!map_get(functions, start))
            map_put(functions, start, keep_bytes(die, sizeof *die));
    return DWARF_CB_OK;
}

/* -g '*' asks for every function of a unit, so each unit is searched only once. */
static bool find_function(struct object_file *file, target_addr address, Dwarf_Die *die)
{
    static struct map units;
    Dwarf_Die unit;
    if (!object_file_unit_at(file, address, &unit))
        return false;
    struct map *functions = map_get(&units, (uintptr_t)unit.addr);
    if (!functions) {
        map_put(&units, (uintptr_t)unit.addr, functions = NEW(struct map));
        unit = object_file_whole_unit(file, &unit);
        object_file_unpack_locations(file);
        dwarf_getfuncs(&unit, index_function, functions, 0);
    }
    const Dwarf_Die *found = map_get(functions, address);
    if (found)
        *die = *found;
    return found;
}

static Dwarf_Die origin_of(Dwarf_Die *die)
{
    Dwarf_Attribute found;
    Dwarf_Die origin;
    bool has_origin =
        dwarf_attr(die, DW_AT_abstract_origin, &found) && dwarf_formref_die(&found, &origin);
    return has_origin ? origin : *die;
}

static void list_parameters(struct function *function, Dwarf_Die *parent, bool in_pack)
{
    die_for_each_child (child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_GNU_formal_parameter_pack && !in_pack)
            list_parameters(function, &child, true);
        /* Go lists its results here too. */
        bool is_parameter =
            tag == DW_TAG_formal_parameter && !die_flag(&child, DW_AT_variable_parameter);
        if (is_parameter && function->count < PARAMETER_LIMIT)
            function->parameters[function->count++] = child;
        else if (is_parameter || tag == DW_TAG_unspecified_parameters)
            function->is_open = true;
    }
}

/* A clone lists the parameters that it lost last. */
static int compare_declared_order(const void *left, const void *right)
{
    Dwarf_Die a = *(const Dwarf_Die *)left;
    Dwarf_Die b = *(const Dwarf_Die *)right;
    return compare_u64((uintptr_t)origin_of(&a).addr, (uintptr_t)origin_of(&b).addr);
}

static Dwarf_Die unit_of(Dwarf_Die *die)
{
    Dwarf_Die origin = origin_of(die);
    Dwarf_Die unit = {0};
    dwarf_diecu(&origin, &unit, NULL, NULL);
    return unit;
}

/* Assemblers and -g1 name functions, and say nothing of their types. */
static bool has_types(struct function *function)
{
    Dwarf_Die unit = unit_of(&function->die);
    if (dwarf_srclang(&unit) == DW_LANG_Mips_Assembler)
        return false;
    if (function->count || dwarf_hasattr_integrate(&function->die, DW_AT_type) ||
        die_flag(&function->die, DW_AT_prototyped))
        return true;
    die_for_each_child (child, &unit) {
        if (dwarf_tag(&child) == DW_TAG_base_type || dwarf_tag(&child) == DW_TAG_imported_unit)
            return true;
    }
    return false;
}

/* A copy of a struct in which each char * is a string, if a capture plan has room for them all. */
static const struct type *with_strings(struct function *function, const struct type *type)
{
    size_t count = 0;
    int strings = 0;
    field_for_each (field, type) {
        count++;
        strings += field->type == &type_char_pointer;
    }
    if (!strings || type->flags & TYPE_UNION ||
        (strings > function->spare_steps && !function->options->unabbreviated))
        return type;
    function->spare_steps -= strings;
    struct field *fields = keep_bytes(type->fields, (count + 1) * sizeof *fields);
    for (size_t i = 0; i < count; i++)
        if (fields[i].type == &type_char_pointer)
            fields[i].type = STRING;
    struct type *copy = keep_type(*type);
    copy->fields = fields;
    return copy;
}

/* Through a pointer, only as much of a struct is read as is shown. */
static const struct type *shown_part(const struct type *type, const struct abi *abi)
{
    struct type part = *type;
    part.width = 1;
    field_for_each (field, type)
        part.width = (unsigned)max_u64(part.width, field->at.index + type_size(field->type, abi));
    return type->fields && part.width < type->width ? keep_type(part) : type;
}

/* A byte is the start of a buffer, and a name such as _IO_FILE is a library's private business. */
static bool is_worth_following(Dwarf_Die *die, const struct type *type, const struct abi *abi)
{
    const char *name = dwarf_diename(die);
    if (type->kind == TYPE_STRUCT)
        return !(type->flags & TYPE_UNION) && !(name && name[0] == '_' && name[1] == 'I') &&
               type->fields && type->fields->type && type->fields->type != &type_more;
    return type == &type_bool || (type->kind == TYPE_SCALAR && type != ADDR &&
                                  type != &type_char_pointer && type_size(type, abi) > 1);
}

static const struct type *followed(struct function *function, Dwarf_Die *pointer)
{
    Dwarf_Die die;
    const struct type *target =
        die_type(pointer, &die) ? dwarf_type_of(&die, function->abi, function->options).type : NULL;
    if (!target || !is_worth_following(&die, target, function->abi))
        return ADDR;
    if (target->kind == TYPE_STRUCT)
        target = with_strings(function, shown_part(target, function->abi));
    return keep_type((struct type){.kind = TYPE_POINTER, .target = target});
}

/* A parameter or the result. False if there is no telling how it is passed. */
static bool describe_value(struct function *function, Dwarf_Die *die, struct parameter *value)
{
    Dwarf_Die type_die;
    struct dwarf_type found = {0};
    if (die_type(die, &type_die))
        found = dwarf_type_of(&type_die, function->abi, function->options);
    *value = (struct parameter){.type = found.type, .is_by_reference = found.is_by_reference};
    if (!found.type || found.is_opaque || found.type->kind == TYPE_ARRAY) {
        value->type = &type_unknown;
        return false;
    }
    /* `this` says which object it is, and its members would fill every line. */
    bool is_this = dwarf_tag(die) == DW_TAG_formal_parameter && die_flag(die, DW_AT_artificial);
    if (found.type == &type_char_pointer)
        value->type = STRING;
    else if (found.type == ADDR && (!is_this || function->options->unabbreviated))
        value->type = followed(function, &type_die);
    else if (found.is_by_reference)
        value->type = with_strings(function, shown_part(found.type, function->abi));
    else if (found.type->kind == TYPE_STRUCT)
        value->type = with_strings(function, found.type);
    value->alignment = found.is_by_reference ? 0 : found.alignment;
    return true;
}

static bool is_c_or_cxx(int language)
{
    static const int languages[] = {
        DW_LANG_C89,
        DW_LANG_C,
        DW_LANG_C99,
        DW_LANG_C11,
        DW_LANG_C_plus_plus,
        DW_LANG_C_plus_plus_03,
        DW_LANG_C_plus_plus_11,
        DW_LANG_C_plus_plus_14,
        /* C++17, C++20 and C17, which older headers lack. */
        0x2a,
        0x2b,
        0x2c,
    };
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        if (languages[i] == language)
            return true;
    return false;
}

static bool is_word(const struct type *type)
{
    return type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER || type->kind == TYPE_VOID;
}

static bool is_unoptimised(struct function *function)
{
    for (size_t i = 0; i < function->count; i++)
        if (!dwarf_is_in_frame(&function->parameters[i]))
            return false;
    return true;
}

/* clang also loses track of a bool that is used, and of a value that takes several words. */
static bool has_unused_parameter(struct function *function, const struct prototype *prototype)
{
    for (size_t i = 0; i < prototype->parameter_count; i++) {
        const struct type *type = prototype->parameters[i].type;
        if (!dwarf_hasattr(&function->parameters[i], DW_AT_location) && type != &type_bool &&
            is_word(type) && type_size(type, function->abi) <= function->abi->word_size)
            return true;
    }
    return false;
}

static bool contains(const char *text, const char *part)
{
    return text && strstr(text, part);
}

enum convention {
    CONVENTION_KEPT,
    CONVENTION_OF_ARGUMENTS_LOST,
    CONVENTION_LOST, /* the result may be gone too */
};

/*
 * gcc renames a function whose parameters it changes. clang may change any private one, and stops
 * passing what even a public one does not use.
 */
static enum convention convention_of(struct function *function, const struct prototype *prototype,
                                     const char *symbol)
{
    Dwarf_Die unit = unit_of(&function->die);
    Dwarf_Attribute found;
    int language = dwarf_srclang(&unit);
    if (contains(symbol, ".isra") || contains(symbol, ".part") || language == DW_LANG_Go ||
        die_number(&function->die, DW_AT_calling_convention) > DW_CC_normal)
        return CONVENTION_LOST;
    if (contains(symbol, ".constprop"))
        return CONVENTION_OF_ARGUMENTS_LOST;
    bool may_differ = true;
    if (is_c_or_cxx(language)) {
        const char *producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &found));
        bool is_clang = contains(producer, "clang");
        may_differ = die_flag(&function->die, DW_AT_external)
                         ? is_clang && has_unused_parameter(function, prototype)
                         : is_clang || function->abi->calling->has_private_conventions;
    } else {
        bool has_only_words = is_word(prototype->result.type);
        for (size_t i = 0; i < prototype->parameter_count; i++)
            has_only_words &= is_word(prototype->parameters[i].type);
        if (!has_only_words)
            return CONVENTION_OF_ARGUMENTS_LOST;
    }
    return may_differ && !is_unoptimised(function) ? CONVENTION_OF_ARGUMENTS_LOST : CONVENTION_KEPT;
}

static const struct prototype *make_prototype(struct function *function, const char *symbol)
{
    struct parameter parameters[PARAMETER_LIMIT];
    struct prototype prototype = {
        .result.type = VOID,
        .parameters = parameters,
        .parameter_count = function->count,
        .ending = function->is_open ? ENDS_OPEN : ENDS_FIXED,
    };
    Dwarf_Die result;
    bool is_known = !die_type(&function->die, &result) ||
                    describe_value(function, &function->die, &prototype.result);
    for (size_t i = 0; i < prototype.parameter_count; i++) {
        is_known &= describe_value(function, &function->parameters[i], &parameters[i]);
        parameters[i].name = die_name(&function->parameters[i]);
    }
    enum convention convention = convention_of(function, &prototype, symbol);
    prototype.is_placed = !is_known || convention != CONVENTION_KEPT;
    for (size_t i = 0; prototype.is_placed && i < function->count; i++)
        dwarf_place_parameter(&function->die, &function->parameters[i], function->address,
                              function->abi, &parameters[i]);
    Dwarf_Die unit = unit_of(&function->die);
    bool is_void = prototype.result.type == VOID && dwarf_srclang(&unit) != DW_LANG_Go;
    if (!is_void && (convention == CONVENTION_LOST ||
                     (convention != CONVENTION_KEPT && !is_word(prototype.result.type))))
        prototype.result = (struct parameter){.type = &type_unknown};
    prototype.parameters = keep_bytes(parameters, function->count * sizeof parameters[0]);
    return keep_bytes(&prototype, sizeof prototype);
}

static bool is_go_string(Dwarf_Die *parameter)
{
    Dwarf_Die type;
    const char *name = die_type(parameter, &type) ? dwarf_diename(&type) : NULL;
    return name && strcmp(name, "string") == 0;
}

/* A pointer, and its length in the next register, which becomes a parameter that is not shown. */
static void describe_go_string(struct parameter *text, uint32_t index)
{
    text[1] = (struct parameter){.type = ULONG,
                                 .is_hidden = true,
                                 .place.first = {PIECE_INTEGER, text->place.first.index + 1}};
    text->type = keep_type((struct type){
        .kind = TYPE_POINTER, .shape = SHAPE_BYTES, .count = {SOURCE_ARG, index + 1}});
}

/* Only the first register of the results is captured. */
static struct parameter go_result(struct function *function)
{
    struct parameter result = {.type = VOID};
    die_for_each_child (child, &function->die) {
        if (!die_flag(&child, DW_AT_variable_parameter))
            continue;
        if (result.type != VOID || !describe_value(function, &child, &result) ||
            !is_word(result.type) || result.type->shown_as == VALUE_FLOAT)
            return (struct parameter){.type = &type_unknown};
        /* What it points to would have to be read on whichever thread it returns on. */
        result.type = result.type->kind == TYPE_POINTER ? ADDR : result.type;
    }
    return result;
}

static const struct prototype *make_go_prototype(struct function *function)
{
    struct parameter parameters[PARAMETER_LIMIT];
    uint32_t count = 0;
    size_t done = 0;
    for (; done < function->count && count + 2 <= PARAMETER_LIMIT; done++) {
        Dwarf_Die *die = &function->parameters[done];
        struct parameter *parameter = &parameters[count++];
        if (describe_value(function, die, parameter))
            dwarf_place_go_parameter(die, function->address, function->abi, parameter);
        parameter->name = die_name(die);
        if (parameter->place.first.kind == PIECE_INTEGER && is_go_string(die) &&
            parameter->place.first.index + 1 < CALL_INTEGER_WORDS)
            describe_go_string(parameter, count++ - 1);
    }
    struct prototype prototype = {
        .result = go_result(function),
        .parameters = keep_bytes(parameters, count * sizeof parameters[0]),
        .parameter_count = count,
        .ending = function->is_open || done < function->count ? ENDS_OPEN : ENDS_FIXED,
        .is_placed = true,
    };
    return keep_bytes(&prototype, sizeof prototype);
}

const struct prototype *dwarf_prototype(struct object_file *file, target_addr address,
                                        const char *symbol, const struct decode_options *options)
{
    struct function function = {
        .address = address, .abi = object_file_abi(file), .options = options};
    if (!find_function(file, address, &function.die))
        return NULL;
    list_parameters(&function, &function.die, false);
    function.spare_steps = CAPTURE_MAX_STEPS - (int)function.count - 1;
    if (go_uses_registers_at(file, address))
        return make_go_prototype(&function);
    qsort(function.parameters, function.count, sizeof(Dwarf_Die), compare_declared_order);
    return has_types(&function) ? make_prototype(&function, symbol) : NULL;
}
