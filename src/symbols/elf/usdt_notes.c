#include "symbols/elf/usdt_notes.h"

#include "symbols/dwarf/variables.h"
#include "symbols/elf/boundaries.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/object_parts.h"

enum {
    NOTE_TYPE_STAPSDT = 3
};

static bool is_writable(const struct elf_image *image, target_addr address)
{
    vec_for_each (segment, &image->segments)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) &&
            address - segment->p_vaddr < segment->p_memsz)
            return true;
    return false;
}

static bool parse_note(const struct elf_image *image, struct cursor fields, struct usdt_note *note)
{
    note->address = cursor_unsigned(&fields, image->word_size);
    target_addr recorded_base = cursor_unsigned(&fields, image->word_size);
    note->semaphore = cursor_unsigned(&fields, image->word_size);
    note->provider = cursor_string(&fields);
    note->name = cursor_string(&fields);
    note->arguments = cursor_string(&fields);

    /* prelink moves sections and leaves notes alone; the note says where this section was. */
    const struct elf_section *base = elf_image_section(image, ".stapsdt.base");
    uint64_t moved = base && recorded_base ? base->header.sh_addr - recorded_base : 0;
    note->address += moved;
    if (note->semaphore)
        note->semaphore += moved;
    return !fields.failed && (!note->semaphore || is_writable(image, note->semaphore));
}

void usdt_notes_read(struct object_file *file, usdt_note_list *notes)
{
    struct cursor rest = elf_image_section_bytes(&file->image, ".note.stapsdt");
    while (file->abi && rest.left) {
        uint64_t owner_size = cursor_unsigned(&rest, 4);
        uint64_t fields_size = cursor_unsigned(&rest, 4);
        uint64_t type = cursor_unsigned(&rest, 4);
        const char *owner = cursor_string_at(cursor_take(&rest, align_up(owner_size, 4)), 0);
        struct cursor fields = cursor_take(&rest, align_up(fields_size, 4));
        if (!fields.failed && (type != NOTE_TYPE_STAPSDT || strcmp(owner, "stapsdt") != 0))
            continue;
        struct usdt_note note;
        if (!parse_note(&file->image, fields, &note))
            object_file_complain(file, "some USDT notes of %s are corrupt", file->path);
        /* A linker that discards a function leaves its notes, with any address in them. */
        else if (boundary_has_no_op(file, note.address))
            vec_push(notes, note);
    }
}

static bool add_symbol_address(struct object_file *file, target_addr probe,
                               const struct operand_symbol *use, struct probe_operand *operand)
{
    AUTO_FREE char *name = xstrndup((const char *)use->name.at, use->name.left);
    const struct symbol *symbol = variable_seen_from(file, name, probe);
    if (!symbol)
        return false;
    operand->in_module = !use->is_from_got && !use->mask;
    target_addr base = use->is_from_got ? dynamic_of(file)->got : 0;
    uint64_t sum = (uint64_t)operand->offset + symbol->address - base;
    operand->offset = (int64_t)(use->mask ? sum & use->mask : sum);
    return true;
}

/* SIZE@OPERAND. A negative size is signed, and an f after it marks a float. */
static bool parse_operand(struct object_file *file, target_addr probe, char *text,
                          struct probe_operand *operand)
{
    char *rest;
    long size = strtol(text, &rest, 10);
    bool is_float = *rest == 'f';
    rest += is_float;
    if (*rest++ != '@') {
        size = file->image.word_size;
        rest = text;
    }
    if (size < -8 || size > 8 || __builtin_popcountl((unsigned long)labs(size)) != 1)
        return false;
    *operand = (struct probe_operand){
        .size = (uint8_t)labs(size), .is_signed = size < 0, .is_float = is_float};
    struct operand_symbol symbol;
    return file->abi->linkage->parse_operand(rest, operand, &symbol) &&
           (!symbol.name.left || add_symbol_address(file, probe, &symbol, operand));
}

/* As strsep at spaces, but for those in brackets. */
static char *next_operand(char **rest)
{
    char *operand = *rest;
    char *space = operand ? strchr(operand, ' ') : NULL;
    while (space && space > operand && memchr(operand, '[', (size_t)(space - operand)) &&
           space[-1] != ']')
        space = strchr(space + 1, ' ');
    *rest = space ? space + 1 : NULL;
    if (space)
        *space = '\0';
    return operand;
}

size_t usdt_note_operands(struct object_file *file, const struct usdt_note *note,
                          struct probe_operand operands[PROBE_OPERAND_LIMIT])
{
    static const struct probe_operand zero = {.base = NO_REGISTER, .index = NO_REGISTER, .size = 8};
    AUTO_FREE char *list = xstrdup(note->arguments);
    size_t count = 0;
    for (char *rest = list, *text; (text = next_operand(&rest));) {
        if (!*text)
            continue;
        if (count == PROBE_OPERAND_LIMIT) {
            object_file_complain(file, "only the first %d arguments of probe %s:%s are shown",
                                 PROBE_OPERAND_LIMIT, note->provider, note->name);
            break;
        }
        if (!parse_operand(file, note->address, text, &operands[count++])) {
            operands[count - 1] = zero;
            object_file_complain(file,
                                 "cannot fetch argument %zu of probe %s:%s (%s): it shows as 0",
                                 count, note->provider, note->name, text);
        }
    }
    return count;
}
