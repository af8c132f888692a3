#include "symbols/elf/dynamic.h"

#include "base/search.h"
#include "symbols/object_parts.h"

/* glibc adds the bias to some addresses in the dynamic section, where it lies in memory. */
static target_addr file_address(const struct object_file *file, uint64_t value)
{
    return value >= file->applied_bias ? value - file->applied_bias : value;
}

static bool next_entry(const struct object_file *file, struct cursor *entries, GElf_Dyn *entry)
{
    entry->d_tag = cursor_signed(entries, file->image.word_size);
    entry->d_un.d_val = cursor_unsigned(entries, file->image.word_size);
    return !entries->failed && entry->d_tag != DT_NULL;
}

static void take_table(struct object_file *file, const GElf_Dyn *entry)
{
    struct dynamic *dynamic = file->dynamic;
    uint64_t value = entry->d_un.d_val;
    target_addr address = file_address(file, value);
    switch (entry->d_tag) {
    case DT_STRTAB:
        dynamic->strings = elf_image_at(&file->image, address);
        break;
    case DT_SYMTAB:
        dynamic->symbols = elf_image_at(&file->image, address);
        break;
    case DT_HASH:
        dynamic->hash = address;
        break;
    case DT_GNU_HASH:
        dynamic->gnu_hash = address;
        break;
    case DT_PLTGOT:
        dynamic->got = address;
        break;
    case DT_REL:
    case DT_RELA:
        dynamic->relocations.address = address;
        dynamic->relocations.has_addends = entry->d_tag == DT_RELA;
        break;
    case DT_RELSZ:
    case DT_RELASZ:
        dynamic->relocations.size = value;
        break;
    case DT_JMPREL:
        dynamic->plt_relocations.address = address;
        break;
    case DT_PLTRELSZ:
        dynamic->plt_relocations.size = value;
        break;
    case DT_PLTREL:
        dynamic->plt_relocations.has_addends = value == DT_RELA;
        break;
    case DT_FLAGS_1:
        dynamic->is_program |= (value & DF_1_PIE) != 0;
        break;
    default:
        break;
    }
}

static void take_string(struct dynamic *dynamic, const GElf_Dyn *entry)
{
    const char *text = cursor_string_at(dynamic->strings, entry->d_un.d_val);
    if (entry->d_tag == DT_NEEDED)
        vec_push(&dynamic->needed, text);
    else if (entry->d_tag == DT_SONAME)
        dynamic->soname = text;
    else if (entry->d_tag == DT_RPATH)
        dynamic->rpath = text;
    else if (entry->d_tag == DT_RUNPATH)
        dynamic->runpath = text;
}

/* With no PLT nothing records where the GOT is, so its sections must tell. */
static target_addr got_section_address(const struct elf_image *image)
{
    const struct elf_section *section = elf_image_section(image, ".got.plt");
    if (!section)
        section = elf_image_section(image, ".got");
    return section ? section->header.sh_addr : 0;
}

struct dynamic *dynamic_of(struct object_file *file)
{
    if (file->dynamic)
        return file->dynamic;
    const struct elf_image *image = &file->image;
    struct dynamic *dynamic = file->dynamic = NEW(struct dynamic);
    dynamic->is_program = image->header.e_type == ET_EXEC;
    dynamic->got = got_section_address(image);
    struct cursor interpreter = elf_image_segment_bytes(image, elf_image_segment(image, PT_INTERP));
    if (interpreter.left)
        dynamic->interpreter = cursor_string(&interpreter);

    struct cursor entries = elf_image_segment_bytes(image, elf_image_segment(image, PT_DYNAMIC));
    GElf_Dyn entry;
    for (struct cursor rest = entries; next_entry(file, &rest, &entry);)
        take_table(file, &entry);
    for (struct cursor rest = entries; next_entry(file, &rest, &entry);)
        take_string(dynamic, &entry);
    return dynamic;
}

static size_t symbol_size(const struct object_file *file)
{
    return file->image.word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

const char *dynamic_symbol(struct object_file *file, size_t index, GElf_Sym *symbol)
{
    const struct dynamic *dynamic = dynamic_of(file);
    struct cursor entry = cursor_from(dynamic->symbols, index * symbol_size(file));
    *symbol = (GElf_Sym){0};
    if (entry.left < symbol_size(file))
        return "";
    if (file->image.word_size == 8) {
        memcpy(symbol, entry.at, sizeof *symbol);
    } else {
        Elf32_Sym narrow;
        memcpy(&narrow, entry.at, sizeof narrow);
        *symbol = (GElf_Sym){narrow.st_name,  narrow.st_info,  narrow.st_other,
                             narrow.st_shndx, narrow.st_value, narrow.st_size};
    }
    return cursor_string_at(dynamic->strings, symbol->st_name);
}

/* DT_GNU_HASH: a bucket holds its first symbol's index, and an odd hash ends its chain. */
struct gnu_hash {
    uint64_t first_hashed;
    struct cursor buckets, hashes;
};

static struct gnu_hash gnu_hash_of(struct object_file *file)
{
    struct gnu_hash table = {.hashes = elf_image_at(&file->image, dynamic_of(file)->gnu_hash)};
    uint64_t bucket_count = cursor_unsigned(&table.hashes, 4);
    table.first_hashed = cursor_unsigned(&table.hashes, 4);
    uint64_t filter_words = cursor_unsigned(&table.hashes, 4);
    cursor_take(&table.hashes, 4 + filter_words * file->image.word_size);
    table.buckets = cursor_take(&table.hashes, bucket_count * 4);
    return table;
}

/* The index just past the chain that starts at `index`. */
static size_t chain_end(const struct gnu_hash *table, size_t index)
{
    if (index < table->first_hashed)
        return index;
    struct cursor hashes = cursor_from(table->hashes, (index - table->first_hashed) * 4);
    while (!(cursor_unsigned(&hashes, 4) & 1) && !hashes.failed)
        index++;
    return index + 1;
}

static size_t count_from_gnu_hash(struct gnu_hash table)
{
    uint64_t last_chain = 0;
    while (table.buckets.left)
        last_chain = max_u64(last_chain, cursor_unsigned(&table.buckets, 4));
    return max_u64(chain_end(&table, last_chain), table.first_hashed);
}

size_t dynamic_symbol_count(struct object_file *file)
{
    const struct dynamic *dynamic = dynamic_of(file);
    size_t count = 0;
    if (dynamic->hash) {
        struct cursor chain_count = elf_image_at(&file->image, dynamic->hash + 4);
        count = cursor_unsigned(&chain_count, 4);
    } else if (dynamic->gnu_hash) {
        count = count_from_gnu_hash(gnu_hash_of(file));
    }
    return min_u64(count, dynamic->symbols.left / symbol_size(file));
}

/* Whether a slot that any code may read leads straight to a function. */
static bool is_callable_through_got(const GElf_Sym *symbol, const char *name)
{
    /* An undefined symbol with a value resolves to this file's PLT stub, which counts the call. */
    if (symbol->st_shndx == SHN_UNDEF && symbol->st_value)
        return false;
    /* Start-up code tests these hooks in every object, and next to nothing defines them. */
    if (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE)
        return strcmp(name, "__gmon_start__") != 0 && !strstr(name, "registerTMCloneTable");
    return GELF_ST_TYPE(symbol->st_info) == STT_FUNC ||
           GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

static void add_imports(struct object_file *file, const struct relocation_table *table)
{
    const struct abi_linkage *linkage = file->abi->linkage;
    unsigned word = file->image.word_size;
    struct cursor entries = elf_image_at(&file->image, table->address);
    entries.left = min_u64(entries.left, table->size);
    while (entries.left) {
        target_addr slot = cursor_unsigned(&entries, word);
        uint64_t info = cursor_unsigned(&entries, word);
        cursor_take(&entries, table->has_addends ? word : 0);
        uint64_t type = word == 8 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
        bool is_for_plt = type == linkage->plt_relocation;
        if (!is_for_plt && type != linkage->got_relocation)
            continue;
        GElf_Sym symbol;
        const char *name =
            dynamic_symbol(file, word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info), &symbol);
        if (*name && (is_for_plt || is_callable_through_got(&symbol, name)))
            vec_push(&file->dynamic->imports, (struct import){slot, name, is_for_plt});
    }
}

const struct import *dynamic_imports(struct object_file *file, size_t *count)
{
    struct dynamic *dynamic = dynamic_of(file);
    if (!dynamic->has_imports && file->abi) {
        dynamic->has_imports = true;
        add_imports(file, &dynamic->relocations);
        add_imports(file, &dynamic->plt_relocations);
        vec_sort(&dynamic->imports, compare_leading_addresses);
    }
    *count = dynamic->imports.count;
    return dynamic->imports.items;
}

/* The symbols in [*first, the result) are the only ones that may be called `name`. */
static size_t narrow_by_hash(struct object_file *file, const char *name, size_t *first)
{
    struct gnu_hash table = gnu_hash_of(file);
    *first = 0;
    if (!dynamic_of(file)->gnu_hash || table.buckets.left < 4)
        return dynamic_symbol_count(file);
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    struct cursor bucket = cursor_from(table.buckets, hash % (table.buckets.left / 4) * 4);
    *first = cursor_unsigned(&bucket, 4);
    return chain_end(&table, *first);
}

target_addr dynamic_address_of(struct object_file *file, const char *name)
{
    size_t index;
    for (size_t end = narrow_by_hash(file, name, &index); index < end; index++) {
        GElf_Sym symbol;
        if (strcmp(dynamic_symbol(file, index, &symbol), name) == 0 && symbol.st_shndx != SHN_UNDEF)
            return symbol.st_value;
    }
    return 0;
}

/* Only a relocation with no symbol and with an addend says more than its slot does. */
static struct cursor relocations_with_addends(struct object_file *file)
{
    const struct relocation_table *table = &dynamic_of(file)->relocations;
    struct cursor entries = elf_image_at(&file->image, table->address);
    entries.left = table->has_addends ? min_u64(entries.left, table->size) : 0;
    return entries;
}

static bool next_own_pointer(struct cursor *entries, target_addr *slot, target_addr *target)
{
    for (Elf64_Rela entry; entries->left >= sizeof entry;) {
        memcpy(&entry, cursor_take(entries, sizeof entry).at, sizeof entry);
        *slot = entry.r_offset;
        *target = (target_addr)entry.r_addend;
        if (!ELF64_R_SYM(entry.r_info))
            return true;
    }
    return false;
}

target_addr dynamic_pointer_at(struct object_file *file, target_addr slot)
{
    struct cursor entries = relocations_with_addends(file);
    for (target_addr at, target; next_own_pointer(&entries, &at, &target);)
        if (at == slot)
            return target;
    struct cursor bytes = elf_image_at(&file->image, slot);
    return file_address(file, cursor_unsigned(&bytes, file->image.word_size));
}

void dynamic_find_pointers_to(struct object_file *file, target_addr target, address_list *slots)
{
    struct cursor entries = relocations_with_addends(file);
    for (target_addr at, value; next_own_pointer(&entries, &at, &value);)
        if (value == target)
            vec_push(slots, at);
    unsigned word = file->image.word_size;
    target_addr stored = target + file->applied_bias;
    vec_for_each (segment, &file->image.segments) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        struct cursor bytes = elf_image_segment_bytes(&file->image, segment);
        for (size_t at = -segment->p_vaddr % word; at + word <= bytes.left; at += word)
            if (bytes.at[at] == (uint8_t)stored && memcmp(bytes.at + at, &stored, word) == 0)
                vec_push(slots, segment->p_vaddr + at);
    }
}
