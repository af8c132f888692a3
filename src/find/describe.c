#include "find/describe.h"

#include "base/intern.h"
#include "decode/prototypes/bind.h"
#include "decode/prototypes/dwarf_prototype.h"
#include "decode/prototypes/lenses.h"
#include "symbols/demangle.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/go_table.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/object_file.h"

static const struct prototype *given_prototype(const struct describer *describer,
                                               const char *symbol)
{
    if (!symbol || !describer->library->prototypes.count)
        return NULL;
    const struct prototype *prototype = prototype_library_find(describer->library, symbol);
    /* A clone such as f.isra.0 does not take the arguments that f does. */
    if (prototype || strchr(symbol, '.'))
        return prototype;
    return prototype_library_find(describer->library, demangle(symbol, DEMANGLE_PLAIN));
}

/* A private function may have a name of libc's and mean something else by it. */
static bool may_stand_for_libc(const struct callee_origin *origin)
{
    return dynamic_address_of(origin->file, origin->symbol) ||
           !dynamic_of(origin->file)->needed.count;
}

/* Their debug files are large, and the shipped prototypes say more than DWARF can. */
static bool is_c_library(const struct object_file *file)
{
    static const char *const stems[] = {"libc.", "libm.", "libpthread.", "ld-"};
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (strncmp(object_file_name(file), stems[i], strlen(stems[i])) == 0)
            return true;
    return false;
}

static const struct prototype *function_prototype(const struct describer *describer,
                                                  const struct callee_origin *origin)
{
    /* Nothing says where Go's assembly has its arguments, and the registers would mislead. */
    static const struct prototype undescribed = {.result.type = &type_unknown, .ending = ENDS_OPEN};
    struct go_function go;
    if (go_function_at(origin->file, origin->address, &go) && go.is_assembly)
        return &undescribed;
    const struct prototype *shipped = origin->symbol ? shipped_prototype(origin->symbol) : NULL;
    if (shipped && is_c_library(origin->file))
        return shipped;
    const struct prototype *own =
        dwarf_prototype(origin->file, origin->address, origin->symbol, describer->options);
    return !own && shipped && may_stand_for_libc(origin) ? shipped : own;
}

static const struct prototype *import_prototype(const struct describer *describer,
                                                const struct callee_origin *origin)
{
    const struct prototype *prototype = shipped_prototype(origin->symbol);
    if (prototype)
        return prototype;
    struct object_file *definer = finder_definer(describer->finder, origin->file, origin->symbol);
    if (!definer || is_c_library(definer) || !object_file_dwarf(definer))
        return NULL;
    target_addr address = dynamic_address_of(definer, origin->symbol);
    const struct symbol *symbol = symbol_at(&own_symbols(definer)->code, address);
    /* The address of an IFUNC is that of another function, which chooses it. */
    for (; symbol && symbol < &vec_last(&own_symbols(definer)->code) + 1 &&
           symbol->address == address;
         symbol++)
        if (symbol->kind == SYMBOL_RESOLVER)
            return NULL;
    return dwarf_prototype(definer, address, origin->symbol, describer->options);
}

static const struct prototype *probe_prototype(const struct describer *describer,
                                               const struct callee_origin *origin)
{
    AUTO_FREE char *text = xasprintf("%s:%s", origin->provider, origin->symbol);
    const char *full_name = intern(text);
    const struct prototype *prototype = prototype_library_find(describer->library, full_name);
    if (!prototype)
        prototype = prototype_library_find(describer->library, origin->symbol);
    return prototype ? prototype : shipped_prototype(full_name);
}

/* A probe's note says little of a type. A whole unsigned word is most often a pointer. */
static const struct type *operand_type(const struct probe_operand *operand, const struct abi *abi)
{
    if (operand->is_float && operand->size >= sizeof(float))
        return operand->size == sizeof(float) ? &type_float : &type_double;
    if (operand->is_signed)
        return LONG;
    return operand->size == 8 && abi->word_size == 8 ? HEX_LONG : ULONG;
}

/* Each operand is one word, whatever its type. */
static void describe_probe(const struct describer *describer, struct callee *callee,
                           const struct callee_origin *origin)
{
    const struct prototype *known = probe_prototype(describer, origin);
    size_t known_count = known ? known->parameter_count : 0;
    struct parameter parameters[PROBE_OPERAND_LIMIT];
    struct prototype prototype = {
        .result.type = VOID,
        .parameters = parameters,
        .parameter_count = origin->operand_count,
        .is_placed = true,
    };
    /* A span that was first met at its end does not know the operands of its start. */
    if (callee->kind == CALL_SPAN && !origin->operand_count)
        prototype.parameter_count = min_u64(known_count, PROBE_OPERAND_LIMIT);
    for (uint32_t i = 0; i < prototype.parameter_count; i++) {
        parameters[i] =
            i < known_count
                ? known->parameters[i]
                : (struct parameter){.type = operand_type(&origin->operands[i], callee->abi)};
        bool fits = type_size(parameters[i].type, callee->abi) <= callee->abi->word_size;
        parameters[i].place = (struct value_place){{fits ? PIECE_INTEGER : PIECE_UNKNOWN, i}};
        /* A probe has no return at which to read more. */
        if (parameters[i].type->direction != DIRECTION_IN) {
            struct type *early = keep_type(*parameters[i].type);
            early->direction = DIRECTION_IN;
            parameters[i].type = early;
        }
    }
    prototype_bind(&prototype, callee, describer->options);
}

void describe_callee(const struct describer *describer, struct callee *callee,
                     const struct callee_origin *origin)
{
    if (!callee_is_function(callee)) {
        describe_probe(describer, callee, origin);
        return;
    }
    const struct prototype *prototype = given_prototype(describer, origin->symbol);
    if (!prototype)
        prototype = callee->kind == CALL_LIBCALL ? import_prototype(describer, origin)
                                                 : function_prototype(describer, origin);
    if (prototype)
        prototype_bind(prototype, callee, describer->options);
    else
        callee_capture_also(callee, CAPTURE_INTEGERS);
}
