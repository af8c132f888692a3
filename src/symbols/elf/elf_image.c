#include "symbols/elf/elf_image.h"

#include "base/buffer.h"
#include "base/intern.h"
#include "host/served_mounts.h"
#include "symbols/elf/file_bytes.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void elf_header_drop_sections(void *bytes, size_t size)
{
    if (size < sizeof(Elf64_Ehdr))
        return;
    if (((const uint8_t *)bytes)[EI_CLASS] == ELFCLASS64) {
        Elf64_Ehdr *header = bytes;
        header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    } else {
        Elf32_Ehdr *header = bytes;
        header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    }
}

static struct cursor bytes_at_offset(const struct elf_image *image, uint64_t offset, uint64_t size)
{
    struct cursor rest = cursor_from(image->bytes, offset);
    return cursor_take(&rest, min_u64(size, rest.left));
}

static void read_segments(struct elf_image *image)
{
    GElf_Phdr segment;
    for (int i = 0; i < image->header.e_phnum && gelf_getphdr(image->elf, i, &segment); i++)
        vec_push(&image->segments, segment);
}

static void read_sections(struct elf_image *image)
{
    size_t names = 0;
    elf_getshdrstrndx(image->elf, &names);
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(image->elf, handle));) {
        struct elf_section section = {.handle = handle};
        const GElf_Shdr *header = gelf_getshdr(handle, &section.header);
        section.name = header ? elf_strptr(image->elf, names, header->sh_name) : NULL;
        if (section.name &&
            (header->sh_type == SHT_NOBITS ||
             bytes_at_offset(image, header->sh_offset, header->sh_size).left == header->sh_size))
            vec_push(&image->sections, section);
        else
            image->is_damaged = true;
    }
    if (image->header.e_shnum > 1 && !image->sections.count)
        image->is_damaged = true;
}

bool elf_image_init(struct elf_image *image, void *bytes, size_t size)
{
    *image = (struct elf_image){0};
    if (size < sizeof(Elf64_Ehdr) || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(bytes, size);
    if (!elf) {
        /* The loader never looks at sections, so a program runs with any nonsense there. */
        elf_header_drop_sections(bytes, size);
        elf = elf_memory(bytes, size);
        image->is_damaged = true;
    }
    if (!elf || !gelf_getehdr(elf, &image->header)) {
        elf_end(elf);
        return false;
    }
    image->elf = elf;
    image->bytes = (struct cursor){.at = bytes, .left = size};
    image->word_size = gelf_getclass(elf) == ELFCLASS64 ? 8 : 4;
    read_segments(image);
    read_sections(image);
    return true;
}

bool elf_image_init_path(struct elf_image *image, const char *path)
{
    *image = (struct elf_image){0};
    /* The target may choose the path, and merely opening a device can have effects. */
    struct stat status;
    errno = EDEADLK;
    if (served_mounts_have_path(path) || stat(path, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode) || !status.st_size) {
        errno = ENOEXEC;
        return false;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = file_bytes_load(fd, size);
    close(fd);
    if (!bytes)
        return false;
    if (elf_image_init(image, bytes, size))
        return true;
    file_bytes_unload(bytes);
    errno = ENOEXEC;
    return false;
}

void elf_image_deinit(struct elf_image *image)
{
    elf_end(image->elf);
    vec_deinit(&image->segments);
    vec_deinit(&image->sections);
    *image = (struct elf_image){0};
}

void elf_image_unmap(struct elf_image *image)
{
    struct cursor bytes = image->bytes;
    elf_image_deinit(image);
    file_bytes_unload(bytes.at);
}

bool elf_image_absorb_fault(void *address)
{
    size_t page_size = (size_t)getpagesize();
    char *page = (char *)address - (uintptr_t)address % page_size;
    return file_bytes_are_mapped(address) &&
           mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                -1, 0) != MAP_FAILED;
}

const GElf_Phdr *elf_image_segment(const struct elf_image *image, uint32_t type)
{
    vec_for_each (segment, &image->segments)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

const struct elf_section *elf_image_section(const struct elf_image *image, const char *name)
{
    vec_for_each (section, &image->sections)
        if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

const struct elf_section *elf_image_code_section_at(const struct elf_image *image,
                                                    target_addr address)
{
    vec_for_each (section, &image->sections)
        if ((section->header.sh_flags & SHF_EXECINSTR) &&
            address - section->header.sh_addr < section->header.sh_size)
            return section;
    return NULL;
}

const GElf_Phdr *elf_image_code_segment_at(const struct elf_image *image, target_addr address)
{
    vec_for_each (segment, &image->segments)
        if (segment_is_code(segment) && address - segment->p_vaddr < segment->p_filesz)
            return segment;
    return NULL;
}

struct cursor elf_section_bytes(const struct elf_image *image, const struct elf_section *section)
{
    if (!section || section->header.sh_type == SHT_NOBITS)
        return (struct cursor){0};
    return bytes_at_offset(image, section->header.sh_offset, section->header.sh_size);
}

struct cursor elf_image_section_bytes(const struct elf_image *image, const char *name)
{
    return elf_section_bytes(image, elf_image_section(image, name));
}

struct cursor elf_image_segment_bytes(const struct elf_image *image, const GElf_Phdr *segment)
{
    if (!segment)
        return (struct cursor){0};
    return bytes_at_offset(image, segment->p_offset, segment->p_filesz);
}

struct cursor elf_image_at(const struct elf_image *image, target_addr address)
{
    vec_for_each (segment, &image->segments)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return cursor_from(elf_image_segment_bytes(image, segment), address - segment->p_vaddr);
    return (struct cursor){0};
}

const char *build_id_text(struct cursor id)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (size_t i = 0; i < id.left; i++)
        buffer_printf(&text, "%02x", id.at[i]);
    return id.left ? intern(buffer_text(&text)) : NULL;
}

const char *elf_image_build_id(const struct elf_image *image)
{
    const void *id;
    ssize_t size = image->elf ? dwelf_elf_gnu_build_id(image->elf, &id) : 0;
    return size > 0 ? build_id_text((struct cursor){.at = id, .left = (size_t)size}) : NULL;
}
