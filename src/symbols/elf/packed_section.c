#include "symbols/elf/packed_section.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

enum {
    METHOD_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
    /* The most that deflate can do. zstd can do more, but not with debug data of any size. */
    BEST_RATIO = 1032,
    ALWAYS_PLAUSIBLE = 16 << 20,
};

static bool has_gnu_name(const struct elf_section *section)
{
    return strncmp(section->name, ".zdebug_", strlen(".zdebug_")) == 0;
}

bool section_is_packed(const struct elf_section *section)
{
    return (section->header.sh_flags & SHF_COMPRESSED) || has_gnu_name(section);
}

bool packed_section_init(struct packed_section *packed, const struct elf_image *image,
                         const struct elf_section *section)
{
    struct cursor bytes = elf_section_bytes(image, section);
    uint64_t method = ELFCOMPRESS_ZLIB;
    if (section->header.sh_flags & SHF_COMPRESSED) {
        method = (uint32_t)cursor_unsigned(&bytes, image->word_size);
        packed->size = cursor_unsigned(&bytes, image->word_size);
        cursor_take(&bytes, image->word_size); /* the alignment */
    } else {
        cursor_take(&bytes, strlen("ZLIB"));
        packed->size = __builtin_bswap64(cursor_unsigned(&bytes, 8));
    }
    packed->is_zstd = method == METHOD_ZSTD;
    packed->bytes = bytes;
    return !bytes.failed && (packed->is_zstd || method == ELFCOMPRESS_ZLIB) &&
           (packed->size <= ALWAYS_PLAUSIBLE || packed->size / BEST_RATIO <= bytes.left);
}

bool packed_section_unpack(const struct packed_section *packed, void *out)
{
    struct cursor bytes = packed->bytes;
    if (packed->is_zstd)
        return ZSTD_decompress(out, packed->size, bytes.at, bytes.left) == packed->size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_whole =
        inflater && libdeflate_zlib_decompress(inflater, bytes.at, bytes.left, out, packed->size,
                                               NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

void *packed_section_map(const struct packed_section *packed)
{
    void *room = mmap(NULL, packed->size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    if (packed_section_unpack(packed, room))
        return room;
    munmap(room, packed->size);
    return NULL;
}
