#include "sources/core/core_process.h"

#include "base/search.h"
#include "symbols/object_parts.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    HEADER_PAGE = 4096,
    MOST_NOTICES = 8,
};

struct mapped_file {
    struct object_file *file; /* NULL if it is no ELF file, or is not to be had */
    ino_t number;             /* stands for its inode */
};

struct search {
    struct core_process *process;
    const struct core_paths *paths;
    struct sink *notices;
    size_t problems;
};

static const struct mapped_file *file_behind(const struct core_process *process,
                                             const struct core_mapping *mapping)
{
    return map_get(&process->files, (uintptr_t)mapping->path);
}

static size_t read_from_file(const struct core_process *process, target_addr address, void *out,
                             size_t size)
{
    const struct core_mapping *mapping = core_mapping_at(&process->core, address);
    const struct core_segment *segment = core_segment_at(&process->core, address);
    const struct object_file *file = mapping ? file_behind(process, mapping)->file : NULL;
    /* What was dumped and then cut off may differ from the file. */
    if (!file || (segment && address - segment->start < segment->size))
        return 0;
    struct cursor rest = cursor_from(file->image.bytes, mapping->offset + address - mapping->start);
    size = min_u64(min_u64(size, rest.left), mapping->end - address);
    if (size)
        memcpy(out, rest.at, size);
    return size;
}

static size_t read_whole(const struct memory *memory, target_addr address, void *out, size_t size)
{
    const struct core_process *process = CONTAINER_OF(memory, struct core_process, saved.memory);
    const struct memory *dumped = &process->core.memory;
    size_t done = 0;
    for (size_t part = 1; part && done < size; done += part) {
        uint8_t *rest = (uint8_t *)out + done;
        part = dumped->read(dumped, address + done, rest, size - done);
        if (!part)
            part = read_from_file(process, address + done, rest, size - done);
    }
    return done;
}

static struct object_file *open_mapped(const struct saved_process *saved,
                                       const struct mapping *mapping)
{
    const struct core_process *process = CONTAINER_OF(saved, struct core_process, saved);
    return ((struct mapped_file *)map_get(&process->files, (uintptr_t)mapping->path))->file;
}

/* Stripping a file changes its first page, but not its build id. */
static bool begins_with(struct object_file *file, uint8_t *page, size_t size)
{
    struct elf_image dumped;
    elf_header_drop_sections(page, size);
    if (!elf_image_init(&dumped, page, size))
        return false;
    const char *id = elf_image_build_id(&dumped);
    elf_image_deinit(&dumped);
    if (id)
        return id == object_file_build_id(file);
    size = excess(min_u64(size, file->image.bytes.left), sizeof(Elf64_Ehdr));
    return memcmp(page + sizeof(Elf64_Ehdr), file->image.bytes.at + sizeof(Elf64_Ehdr), size) == 0;
}

/* Returns what is wrong with the file, or NULL. With no first page in the core, it is believed. */
static const char *try_file(const struct core_file *core, const struct core_mapping *first,
                            const char *path, struct mapped_file *mapped)
{
    uint64_t page[HEADER_PAGE / sizeof(uint64_t)];
    bool has_page = !first->offset && memory_read(&core->memory, first->start, page, sizeof page);
    if (has_page && memcmp(page, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (access(path, R_OK) != 0)
        return has_page ? "is missing" : NULL;
    struct object_file *file = object_file_open_as(path, first->path, 0);
    if (has_page && !(file->image.elf && begins_with(file, (uint8_t *)page, sizeof page)))
        return "is another build";
    mapped->file = file->image.elf ? file : NULL;
    return NULL;
}

static bool find_file(struct search *search, const struct core_mapping *first, struct error *error)
{
    struct core_process *process = search->process;
    const struct core_paths *paths = search->paths;
    struct mapped_file *mapped = NEW(struct mapped_file);
    map_put(&process->files, (uintptr_t)first->path, mapped);
    mapped->number = process->files.count;

    bool is_program = first->path == process->saved.program;
    bool is_given = is_program && paths->program;
    AUTO_FREE char *path = is_given
                               ? xstrdup(paths->program)
                               : xasprintf("%s%s", paths->root ? paths->root : "", first->path);
    if (is_given && access(path, R_OK) != 0)
        return fail_errno(error, "cannot read %s", path);
    const char *problem = try_file(&process->core, first, path, mapped);
    if (is_given && !mapped->file)
        return fail(error, "%s is the wrong executable: it does not match the %s that %s is from",
                    path, first->path, paths->core);
    if (problem && is_program)
        sink_notice(search->notices,
                    "the executable %s %s%s, so its frames have no names; give the right one "
                    "with --exe",
                    path, problem,
                    access(path, R_OK) == 0 ? ", which does not match the core" : "");
    else if (problem && search->problems++ < MOST_NOTICES)
        sink_notice(search->notices,
                    "%s %s, so stacks may end there; give a folder that has the process's own "
                    "files with --sysroot",
                    path, problem);
    return true;
}

/* gdb writes no segment for code that it leaves out. */
static bool is_code(const struct core_process *process, const struct core_mapping *mapping)
{
    const struct core_segment *dumped = core_segment_at(&process->core, mapping->start);
    const struct object_file *file = file_behind(process, mapping)->file;
    if (dumped || !file)
        return dumped && dumped->is_executable;
    vec_for_each (segment, &file->image.segments)
        if (segment_is_code(segment) && mapping->offset < segment->p_offset + segment->p_filesz &&
            mapping->offset + HEADER_PAGE > segment->p_offset)
            return true;
    return false;
}

static void list_mappings(struct core_process *process)
{
    const struct core_file *core = &process->core;
    vec_for_each (mapping, &core->mappings)
        vec_push(&process->saved.mappings,
                 (struct mapping){mapping->start, mapping->end, mapping->offset,
                                  .inode = file_behind(process, mapping)->number,
                                  .is_executable = is_code(process, mapping),
                                  .path = mapping->path});
    vec_for_each (segment, &core->segments)
        if (!core_mapping_at(core, segment->start))
            vec_push(&process->saved.mappings,
                     (struct mapping){
                         segment->start, segment->end, .is_executable = segment->is_executable,
                         .path = segment->start == core->vdso &&
                                         segment->end - segment->start < core->bytes.left
                                     ? "[vdso]"
                                     : ""});
    vec_sort(&process->saved.mappings, compare_leading_addresses);
}

bool core_process_init(struct core_process *process, const struct core_paths *paths,
                       struct sink *notices, struct error *error)
{
    *process = (struct core_process){.saved = {{read_whole}, open_mapped}};
    const struct core_file *core = &process->core;
    if (!core_file_init(&process->core, paths->core, error))
        return false;
    if (paths->root && access(paths->root, X_OK) != 0)
        return fail_errno(error, "cannot look in %s", paths->root);
    if (core->whole_size > core->bytes.left)
        sink_notice(notices,
                    "%s is truncated: it has %zu of %" PRIu64 " bytes, so stacks may be cut short; "
                    "check ulimit -c and the disk's free space",
                    paths->core, core->bytes.left, core->whole_size);
    const struct core_mapping *program = core_mapping_at(core, core->program_headers);
    process->saved.program = program ? program->path : NULL;
    if (!program)
        sink_notice(notices, "%s does not list the files that were mapped, so frames have no names",
                    paths->core);
    struct search search = {process, paths, notices};
    vec_for_each (mapping, &core->mappings)
        if (!file_behind(process, mapping) && !find_file(&search, mapping, error))
            return false;
    list_mappings(process);
    return true;
}

void core_process_deinit(struct core_process *process)
{
    vec_deinit(&process->saved.mappings);
    map_deinit_and_free(&process->files);
    core_file_deinit(&process->core);
}
