#include "symbols/elf/boundaries.h"

#include "arch/cpu.h"
#include "symbols/elf/frame_index.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/object_parts.h"

static bool decode_at(struct object_file *file, target_addr address,
                      struct instruction *instruction)
{
    struct cursor bytes = elf_image_at(&file->image, address);
    return bytes.left && file->abi->cpu->decode(bytes.at, bytes.left, address, instruction);
}

/* In a function, every byte is code. Elsewhere, data may follow a jump or a return. */
static bool runs_across(struct object_file *file, target_addr from, target_addr address,
                        bool is_in_function)
{
    struct instruction instruction;
    for (; from < address; from += instruction.size) {
        if (!decode_at(file, from, &instruction))
            return is_in_function;
        if (!is_in_function && instruction.flow == FLOW_JUMP)
            return from + instruction.size > address;
    }
    return from > address;
}

bool boundary_is_refuted(struct object_file *file, target_addr address)
{
    unsigned alignment = file->abi->linkage->instruction_alignment;
    if (alignment > 1)
        return address % alignment;
    const struct code_range *described = frame_index_find(file, address);
    if (described)
        return runs_across(file, described->start, address, true);
    const struct symbol *earlier = symbol_before(&all_symbols(file)->code, address - 1);
    if (!earlier || (earlier->size && earlier->address + earlier->size <= address))
        return false;
    return runs_across(file, earlier->address, address, earlier->size);
}

bool boundary_has_no_op(struct object_file *file, target_addr address)
{
    struct instruction instruction;
    return elf_image_code_segment_at(&file->image, address) &&
           (!file->image.sections.count || elf_image_code_section_at(&file->image, address)) &&
           decode_at(file, address, &instruction) && instruction.is_padding &&
           instruction.flow == FLOW_NEXT && !boundary_is_refuted(file, address);
}
