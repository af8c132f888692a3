#include "symbols/runtimes/v8/heap_layout.h"

#include "symbols/elf/dynamic.h"
#include "symbols/object_parts.h"
#include "symbols/runtimes/generated_code.h"

static const struct heap_layout versions[] = {
    {11, 3, .code_data = 16, .code_positions = 24, .code_flags = 48, .code_size = 56,
     .function_script = 32, .bytecode_positions = 32, .scope_variables = 32,
     .function_scope_type = 2},
    {12, 4, .code_data = 8, .code_positions = 16, .code_flags = 48, .code_size = 52,
     .function_script = 32, .bytecode_positions = 24, .scope_variables = 32,
     .function_scope_type = 2},
    {13, 6, .code_data = 8, .code_positions = 16, .code_flags = 52, .code_size = 56,
     .function_script = 40, .bytecode_positions = 24, .scope_variables = 48,
     .function_scope_type = 4, .scope_has_fixed_start = true},
};

#define AT(member) offsetof(struct heap_layout, member)

static const struct constant {
    size_t member;
    const char *names[3]; /* as they have been spelled, after "v8dbg_" */
} constants[] = {
    {AT(type.map), {"type_Map__MAP_TYPE"}},
    {AT(type.script), {"type_Script__SCRIPT_TYPE"}},
    {AT(type.function), {"type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"}},
    {AT(type.scope), {"type_ScopeInfo__SCOPE_INFO_TYPE"}},
    {AT(type.bytecode), {"type_BytecodeArray__BYTECODE_ARRAY_TYPE"}},
    {AT(type.code), {"type_Code__CODE_TYPE"}},
    {AT(type.stream), {"type_InstructionStream__INSTRUCTION_STREAM_TYPE"}},
    {AT(type.feedback), {"type_FeedbackVector__FEEDBACK_VECTOR_TYPE"}},
    {AT(closure_function), {"class_JSFunction__shared__SharedFunctionInfo"}},
    {AT(function_name),
     {"class_SharedFunctionInfo__name_or_scope_info__Object",
      "class_SharedFunctionInfo__name_or_scope_info__Tagged_Object_",
      "class_SharedFunctionInfo__name_or_scope_info__Tagged_NameOrScopeInfoT_"}},
    {AT(function_flags), {"class_SharedFunctionInfo__flags__int"}},
    {AT(bytecode_start), {"class_BytecodeArray__data__uintptr_t"}},
    {AT(stream_header), {"class_InstructionStream__instruction_start__uintptr_t"}},
    {AT(baseline_kind), {"CodeKindBaseline"}},
    {AT(wasm_frame), {"frametype_WasmFrame"}},
    {AT(literals_index), {"DeoptimizationDataLiteralArrayIndex"}},
    {AT(inlinings_index), {"DeoptimizationDataInliningPositionsIndex"}},
    {AT(bytecode_register), {"InterpreterBytecodeArrayRegister"}},
    {AT(offset_register), {"InterpreterBytecodeOffsetRegister"}},
};

static uint32_t exported(const struct module *module, const struct memory *memory, const char *name)
{
    target_addr address = dynamic_address_of(module->file, name);
    return address ? (uint32_t)peek_number(memory, module->bias + address, sizeof(uint32_t)) : 0;
}

static bool read_constants(struct heap_layout *layout, const struct module *module,
                           const struct memory *memory)
{
    for (const struct constant *row = constants; row < constants + COUNT_OF(constants); row++) {
        uint32_t value = 0;
        for (size_t i = 0; !value && i < COUNT_OF(row->names) && row->names[i]; i++) {
            AUTO_FREE char *name = xasprintf("v8dbg_%s", row->names[i]);
            value = exported(module, memory, name);
        }
        if (!value)
            return false;
        memcpy((char *)layout + row->member, &value, sizeof value);
    }
    /* A build that compresses its pointers has another size here. */
    return exported(module, memory, "v8dbg_TaggedSize") == WORD &&
           layout->bytecode_register < FRAME_REGISTER_COUNT &&
           layout->offset_register < FRAME_REGISTER_COUNT;
}

bool heap_layout_read(struct heap_layout *layout, const struct module *module,
                      const struct memory *memory)
{
    unsigned major = exported(module, memory, "_ZN2v88internal7Version6major_E");
    unsigned minor = exported(module, memory, "_ZN2v88internal7Version6minor_E");
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        *layout = versions[i];
        if (layout->major == major && layout->minor == minor &&
            read_constants(layout, module, memory))
            return true;
    }
    if (exported(module, memory, "v8dbg_HeapObjectTag"))
        object_file_complain(module->file,
                             "JavaScript frames are not named: this is V8 %u.%u, and xtrace knows "
                             "the usual 64-bit builds of Node 20, 22 and 24",
                             major, minor);
    return false;
}
