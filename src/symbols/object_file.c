#include "base/buffer.h"
#include "base/intern.h"
#include "model/event.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/file_bytes.h"
#include "symbols/object_parts.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* Files last until exit. This keeps each reachable, for leak checkers. */
static VEC(struct object_file *) all_files;
/* The number may have passed to another file, unless the first is still mapped. */
static struct map files_by_inode;
static struct map files_by_content;

static struct object_file *create(const char *path)
{
    struct object_file *file = NEW(struct object_file);
    const char *slash = strrchr(path, '/');
    file->path = file->known_as = intern(path);
    file->name = intern(slash ? slash + 1 : path);
    vec_push(&all_files, file);
    return file;
}

struct object_file *object_file_absent(const char *path)
{
    static struct map absent;
    uint64_t key = (uintptr_t)intern(path);
    if (!map_get(&absent, key))
        map_put(&absent, key, create(path));
    return map_get(&absent, key);
}

static void check_image(struct object_file *file)
{
    file->abi = abi_for_elf_machine(file->image.header.e_machine);
    if (!file->abi || !file->abi->linkage || file->abi->word_size != file->image.word_size) {
        file->abi = NULL;
        object_file_complain(file, "%s is for a machine that xtrace does not know", file->path);
    } else if (file->image.is_damaged) {
        object_file_complain(file, "%s is truncated or corrupt: some names may be missing",
                             file->path);
    }
}

static uint64_t inode_key(dev_t device, ino_t inode)
{
    uint64_t identity[] = {device, inode};
    return hash_bytes(identity, sizeof identity);
}

struct object_file *object_file_by_inode(dev_t device, ino_t inode)
{
    return map_get(&files_by_inode, inode_key(device, inode));
}

static bool is_unchanged(const struct object_file *file, const struct stat *now)
{
    const struct stat *then = &file->status;
    bool is_mapped = file_bytes_are_mapped(file->image.bytes.at);
    return then->st_size == now->st_size && then->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           then->st_mtim.tv_nsec == now->st_mtim.tv_nsec &&
           (is_mapped || (then->st_ctim.tv_sec == now->st_ctim.tv_sec &&
                          then->st_ctim.tv_nsec == now->st_ctim.tv_nsec));
}

struct object_file *object_file_open_as(const char *reachable_path, const char *path, pid_t user)
{
    struct stat status = {0};
    bool exists = stat(reachable_path, &status) == 0;
    struct object_file *file = exists ? object_file_by_inode(status.st_dev, status.st_ino) : NULL;
    if (!file || !is_unchanged(file, &status)) {
        file = create(path);
        file->status = status;
        if (elf_image_init_path(&file->image, reachable_path))
            check_image(file);
        else
            object_file_complain(file, "cannot read %s: %s", path,
                                 errno == ENOEXEC ? "it is not an ELF file" : strerror(errno));
        if (exists)
            map_put(&files_by_inode, inode_key(status.st_dev, status.st_ino), file);
    }
    if (user)
        file->user = user;
    return file;
}

struct object_file *object_file_through_link(struct object_file *file, const char *reachable_path,
                                             const char *link)
{
    static struct map files_by_link;
    const void *identity[] = {file, link};
    uint64_t key = hash_bytes(identity, sizeof identity);
    struct object_file *linked = map_get(&files_by_link, key);
    if (!linked) {
        linked = create(link);
        linked->path = file->path;
        linked->status = file->status;
        if (elf_image_init_path(&linked->image, reachable_path))
            check_image(linked);
        map_put(&files_by_link, key, linked);
    }
    linked->user = file->user;
    return linked->abi ? linked : file;
}

struct object_file *object_file_open(const char *path)
{
    return object_file_open_as(path, path, 0);
}

struct object_file *object_file_from_bytes(void *bytes, size_t size, const char *path)
{
    uint64_t key = hash_bytes(bytes, size);
    struct object_file *file = map_get(&files_by_content, key);
    if (!file) {
        file = create(path);
        map_put(&files_by_content, key, file);
        if (elf_image_init(&file->image, bytes, size)) {
            check_image(file);
            return file;
        }
    }
    free(bytes);
    return file;
}

const char *object_file_path(const struct object_file *file)
{
    return file->path;
}

const char *object_file_name(const struct object_file *file)
{
    return file->name;
}

const struct abi *object_file_abi(const struct object_file *file)
{
    return file->abi;
}

const char *object_file_build_id(struct object_file *file)
{
    return elf_image_build_id(&file->image);
}

struct code object_file_code(struct object_file *file, target_addr start, target_addr end)
{
    struct cursor bytes = elf_image_at(&file->image, start);
    bytes.left = min_u64(bytes.left, excess(end, start));
    return (struct code){.bytes = bytes, .address = start, .got = dynamic_of(file)->got};
}

bool object_file_has_code_in(const struct object_file *file, target_addr start, uint64_t size)
{
    /* Each difference wraps round if it would be negative, and so may `start`. */
    vec_for_each (segment, &file->image.segments)
        if (segment_is_code(segment) &&
            (start - segment->p_vaddr < segment->p_memsz || segment->p_vaddr - start < size))
            return true;
    return false;
}

bool object_file_has_page(const struct object_file *file, target_addr address, const uint8_t *bytes,
                          size_t size)
{
    vec_for_each (segment, &file->image.segments) {
        if (!segment_is_code(segment) || address + size <= segment->p_vaddr ||
            address >= segment->p_vaddr + segment->p_memsz)
            continue;
        struct cursor rest =
            cursor_from(file->image.bytes, segment->p_offset + (address - segment->p_vaddr));
        size_t common = min_u64(size, rest.left);
        return common && memcmp(rest.at, bytes, common) == 0;
    }
    return false;
}

bool object_file_in_plt(const struct object_file *file, target_addr address)
{
    const struct elf_section *section = elf_image_code_section_at(&file->image, address);
    return section &&
           (strncmp(section->name, ".plt", 4) == 0 || strcmp(section->name, ".iplt") == 0);
}

void object_file_complain(struct object_file *file, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    const char *message = intern(text);
    vec_for_each (known, &file->problems)
        if (*known == message)
            return;
    vec_push(&file->problems, message);
}

void object_file_report(struct object_file *file, struct sink *sink)
{
    while (file->problems_reported < file->problems.count)
        sink_notice(sink, "%s", file->problems.items[file->problems_reported++]);
}
