/* Finding a syscall's row among the families. */
#include "base/intern.h"
#include "base/map.h"
#include "decode/rows.h"
#include "decode/syscalls/families.h"

#include <string.h>

#define FAMILY(name) name##_syscalls,
static const struct syscall_row *const families[] = {
#include "decode/syscalls/families.def"
};
#undef FAMILY

static void index_names(struct map *rows, const struct syscall_row *row)
{
    for (const char *name = row->names; *name; name += strspn(name, " ")) {
        size_t length = strcspn(name, " ");
        map_put(rows, (uintptr_t)intern_bytes(name, length), (void *)row);
        name += length;
    }
}

static const struct syscall_row *row_by_name(const char *name)
{
    static struct map rows;
    if (!rows.count)
        for (size_t i = 0; i < COUNT_OF(families); i++)
            for (const struct syscall_row *row = families[i]; row->names; row++)
                index_names(&rows, row);
    return map_get(&rows, (uintptr_t)intern(name));
}

const struct syscall_row *syscall_row(const struct abi *abi, uint64_t number)
{
    static const struct syscall_row *found[ABI_MAX][SYSCALL_NUMBER_LIMIT];
    static const struct abi *found_for[ABI_MAX];
    if (abi_is_variant(abi, number)) {
        const char *twin = abi_variant_call(abi, number).described_as;
        return twin ? row_by_name(twin) : NULL;
    }
    if (found_for[abi->index] != abi)
        memset(found[abi->index], 0, sizeof found[abi->index]);
    found_for[abi->index] = abi;
    const char *name = abi_syscall_name(abi, number);
    if (name && !found[abi->index][number])
        found[abi->index][number] = row_by_name(name);
    return name ? found[abi->index][number] : NULL;
}

const char *syscall_name(const struct abi *abi, uint64_t number)
{
    return abi_is_variant(abi, number) ? abi_variant_call(abi, number).name
                                       : abi_syscall_name(abi, number);
}

bool syscall_exists_somewhere(const char *name)
{
    return row_by_name(name) != NULL;
}

unsigned syscall_classes(const struct abi *abi, uint64_t number)
{
    const struct syscall_row *row = syscall_row(abi, number);
    return row ? row->classes : 0;
}

static CONSTANTS(class_names, NULL, {"%file", CLASS_FILE}, {"file", CLASS_FILE},
                 {"%desc", CLASS_DESC}, {"desc", CLASS_DESC}, {"%process", CLASS_PROCESS},
                 {"process", CLASS_PROCESS}, {"%net", CLASS_NET}, {"%network", CLASS_NET},
                 {"network", CLASS_NET}, {"%signal", CLASS_SIGNAL}, {"signal", CLASS_SIGNAL},
                 {"%ipc", CLASS_IPC}, {"ipc", CLASS_IPC}, {"%memory", CLASS_MEMORY},
                 {"memory", CLASS_MEMORY}, {"%creds", CLASS_CREDS}, {"%clock", CLASS_CLOCK},
                 {"%pure", CLASS_PURE}, {"%stat", CLASS_STAT}, {"%lstat", CLASS_LSTAT},
                 {"%fstat", CLASS_FSTAT}, {"%%stat", CLASS_ANY_STAT}, {"%statfs", CLASS_STATFS},
                 {"%fstatfs", CLASS_FSTATFS}, {"%%statfs", CLASS_ANY_STATFS});

unsigned syscall_class_by_name(const char *name)
{
    const struct constant *class = constant_by_name(&class_names, name);
    return class && !strcmp(class->name, name) ? (unsigned)class->value : 0;
}

/* The most registers that these parameters use, whichever way their choices go. */
static unsigned count_registers(const struct field *parameter, const struct abi *abi,
                                unsigned next);

static unsigned count_from(const struct field *parameter, const struct type *type,
                           const struct abi *abi, unsigned next)
{
    if (type->kind == TYPE_CALL && type->count.index)
        return 1;
    if (type->kind == TYPE_CALL)
        return max_u64(next, count_registers(type->fields, abi, next));
    if (type->kind != TYPE_CHOICE) {
        parameter_place(parameter, type, abi, &next);
        return max_u64(next, count_registers(parameter + 1, abi, next));
    }
    if (type->selector.kind == SOURCE_WORD_SIZE)
        return count_from(parameter, choice_pick(type, abi->word_size), abi, next);
    unsigned most = count_from(parameter, type->target, abi, next);
    for (size_t i = 0; i < type->constants->count; i++)
        if (type->constants->items[i].type)
            most = max_u64(most, count_from(parameter, type->constants->items[i].type, abi, next));
    return most;
}

static unsigned count_registers(const struct field *parameter, const struct abi *abi, unsigned next)
{
    return parameter->type ? count_from(parameter, parameter->type, abi, next) : 0;
}

unsigned syscall_argument_count(const struct abi *abi, uint64_t number)
{
    const struct syscall_row *row = syscall_row(abi, number);
    return row ? count_registers(row->call->fields, abi, 0) : SYSCALL_ARG_COUNT;
}

#define RAW(n)             \
    {                      \
        "arg" #n, HEX_LONG \
    }
static const struct type *const raw_calls[SYSCALL_ARG_COUNT + 1] = {
    CALL(HEX_LONG, NO_ARGS),
    CALL(HEX_LONG, RAW(1)),
    CALL(HEX_LONG, RAW(1), RAW(2)),
    CALL(HEX_LONG, RAW(1), RAW(2), RAW(3)),
    CALL(HEX_LONG, RAW(1), RAW(2), RAW(3), RAW(4)),
    CALL(HEX_LONG, RAW(1), RAW(2), RAW(3), RAW(4), RAW(5)),
    CALL(HEX_LONG, RAW(1), RAW(2), RAW(3), RAW(4), RAW(5), RAW(6)),
};

const struct type *raw_syscall(size_t count)
{
    return raw_calls[min_u64(count, SYSCALL_ARG_COUNT)];
}

void decode_describe_syscall(struct callee *callee, const struct decode_options *options)
{
    const struct syscall_row *row = syscall_row(callee->abi, callee->number);
    struct signature signature = {.call = raw_syscall(SYSCALL_ARG_COUNT), .options = *options};
    bool is_variant = abi_is_variant(callee->abi, callee->number);
    signature.layout = abi_variant_call(callee->abi, callee->number).layout;
    if (row && (options->raw || (is_variant && !signature.layout))) {
        signature.call = raw_syscall(count_registers(row->call->fields, callee->abi, 0));
        /* Operands and buffers are found by the row, however the call is shown. */
        if (options->reads_operands || options->dumps_buffers)
            signature.planned_call = row->call;
    } else if (row) {
        signature.call = row->call;
    }
    signature_attach(callee, &signature, 0);
    /* Hooks may show a process that no type names, and each is looked up in /proc. */
    if (row && (options->pid_comms || options->pid_namespaces || options->contexts))
        callee->plan_count = 0;
}
