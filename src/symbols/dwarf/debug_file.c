#include "symbols/dwarf/debug_file.h"

#include "base/buffer.h"
#include "base/search.h"
#include "symbols/dwarf/debuginfod.h"
#include "symbols/dwarf/dwarf_open.h"
#include "symbols/object_parts.h"

#include <lzma.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

enum {
    MINI_DEBUG_LIMIT = 256 << 20,
    INFLATE_STEP = 64 << 10,
};

struct unit_range {
    target_addr start, end;
    Dwarf_Die unit;
};

struct debug_info {
    bool sought_separate, sought_mini, sought_dwarf, indexed_units;
    struct elf_image separate, mini;
    struct elf_image shared; /* what dwz moved out of several debug files */
    char *separate_path;
    Dwarf *dwarf;
    deferred_list deferred;
    VEC(struct unit_range) units;
};

/* How to tell that a debug file belongs: by build id if there is one, else by checksum. */
struct identity {
    const char *build_id;
    uint32_t crc;
};

static struct debug_info *info_of(struct object_file *file)
{
    if (!file->debug_info)
        file->debug_info = NEW(struct debug_info);
    return file->debug_info;
}

/* DWARF 5's .debug_sup, in a file that shares data and in the one that holds it. Gives the id. */
static struct cursor read_supplement(const struct elf_image *image, const char **name)
{
    struct cursor section = elf_image_section_bytes(image, ".debug_sup");
    cursor_take(&section, 3); /* the version, and which of the two this is */
    *name = cursor_string(&section);
    return cursor_take(&section, cursor_uleb128(&section));
}

static bool has_identity(const struct elf_image *image, struct identity identity)
{
    const char *name;
    if (identity.build_id)
        return elf_image_build_id(image) == identity.build_id ||
               (build_id_text(read_supplement(image, &name)) == identity.build_id && !*name);
    return lzma_crc32(image->bytes.at, image->bytes.left, 0) == identity.crc;
}

bool debug_image_init(struct elf_image *image, const struct object_file *file, const char *path)
{
    AUTO_FREE char *in_target = xasprintf("/proc/%d/root/%s", file->user, path);
    return (file->user && elf_image_init_path(image, in_target)) ||
           elf_image_init_path(image, path);
}

static bool try_path(struct object_file *file, const char *path, struct identity identity,
                     struct elf_image *image)
{
    if (!debug_image_init(image, file, path))
        return false;
    if (has_identity(image, identity))
        return true;
    object_file_complain(file, "ignoring %s: it is from another build of %s", path, file->name);
    elf_image_unmap(image);
    return false;
}

static char *path_for_build_id(const char *build_id)
{
    return xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
}

static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Takes over `path`. */
static void try_separate(struct object_file *file, char *path, struct identity identity)
{
    struct debug_info *info = file->debug_info;
    if (!info->separate.elf && strcmp(path, file->path) != 0 &&
        try_path(file, path, identity, &info->separate))
        info->separate_path = path;
    else
        free(path);
}

static void find_separate(struct object_file *file)
{
    struct identity identity = {.build_id = object_file_build_id(file)};
    if (identity.build_id)
        try_separate(file, path_for_build_id(identity.build_id), identity);
    const char *fetched = debuginfod_fetched_path(identity.build_id);
    if (fetched)
        try_separate(file, xstrdup(fetched), identity);

    struct cursor link = elf_image_section_bytes(&file->image, ".gnu_debuglink");
    const char *name = cursor_string_at(link, 0);
    if (!*name)
        return;
    link = cursor_from(link, align_up(strlen(name) + 1, 4));
    identity.crc = (uint32_t)cursor_unsigned(&link, 4);
    int length = directory_length(file->path);
    try_separate(file, xasprintf("%.*s%s", length, file->path, name), identity);
    try_separate(file, xasprintf("%.*s.debug/%s", length, file->path, name), identity);
    try_separate(file, xasprintf(DEBUG_DIRECTORY "%.*s%s", length, file->path, name), identity);
}

static bool has_units(const struct elf_image *image)
{
    return image &&
           (elf_image_section(image, ".debug_info") || elf_image_section(image, ".zdebug_info"));
}

const struct elf_image *separate_debug_image(struct object_file *file)
{
    struct debug_info *info = info_of(file);
    if (!info->sought_separate) {
        info->sought_separate = true;
        find_separate(file);
        if (!info->separate.elf && !has_units(&file->image) && *file->name != '[')
            debuginfod_note_miss(file, object_file_build_id(file));
        if (info->separate.is_damaged)
            object_file_complain(file, "%s is truncated or corrupt", info->separate_path);
    }
    return info->separate.elf ? &info->separate : NULL;
}

const char *separate_debug_path(struct object_file *file)
{
    return separate_debug_image(file) ? file->debug_info->separate_path : NULL;
}

static bool inflate_xz(struct cursor compressed, struct buffer *out)
{
    lzma_stream stream = {.next_in = compressed.at, .avail_in = compressed.left};
    lzma_ret result = lzma_stream_decoder(&stream, MINI_DEBUG_LIMIT, 0);
    while (result == LZMA_OK && out->length < MINI_DEBUG_LIMIT) {
        stream.next_out = (uint8_t *)buffer_room(out, INFLATE_STEP);
        stream.avail_out = INFLATE_STEP;
        result = lzma_code(&stream, LZMA_FINISH);
        out->length = stream.total_out;
    }
    lzma_end(&stream);
    return result == LZMA_STREAM_END;
}

const struct elf_image *mini_debug_image(struct object_file *file)
{
    struct debug_info *info = info_of(file);
    struct cursor compressed = elf_image_section_bytes(&file->image, ".gnu_debugdata");
    if (!info->sought_mini && compressed.left) {
        info->sought_mini = true;
        struct buffer bytes = {0};
        if (!inflate_xz(compressed, &bytes) ||
            !elf_image_init(&info->mini, bytes.data, bytes.length)) {
            buffer_deinit(&bytes);
            object_file_complain(file, "the MiniDebugInfo of %s is corrupt", file->path);
        }
    }
    return info->mini.elf ? &info->mini : NULL;
}

static bool has_dwarf(const struct elf_image *image)
{
    return has_units(image) || (image && elf_image_section(image, ".debug_frame"));
}

/* The file's own image or its debug file's, whichever has the DWARF; or NULL. */
static const struct elf_image *dwarf_image(struct object_file *file, const char **path)
{
    const struct debug_info *info = info_of(file);
    bool is_own = has_units(&file->image) ||
                  (has_dwarf(&file->image) && !has_units(separate_debug_image(file)));
    const struct elf_image *image = is_own ? &file->image : separate_debug_image(file);
    *path = is_own ? file->path : info->separate_path;
    return has_dwarf(image) ? image : NULL;
}

/* The id of the file that dwz moved shared DWARF to, or NULL. */
static const char *shared_file_of(const struct elf_image *image, const char **name)
{
    struct cursor link = elf_image_section_bytes(image, ".gnu_debugaltlink");
    *name = cursor_string(&link);
    return build_id_text(link.failed ? read_supplement(image, name) : link);
}

/* libdw would look for this file itself, but not under the target's root or a relative path. */
static bool find_shared(struct object_file *file, const char *id, const char *name,
                        const char *dwarf_path)
{
    struct elf_image *shared = &file->debug_info->shared;
    struct identity identity = {.build_id = id};
    const char *fetched = debuginfod_fetched_path(id);
    AUTO_FREE char *by_id = path_for_build_id(id);
    AUTO_FREE char *by_name =
        xasprintf("%.*s%s", *name == '/' ? 0 : directory_length(dwarf_path), dwarf_path, name);
    bool is_found = shared->elf || (fetched && try_path(file, fetched, identity, shared)) ||
                    try_path(file, by_id, identity, shared) ||
                    try_path(file, by_name, identity, shared);
    if (!is_found)
        debuginfod_note_miss(file, id);
    return is_found;
}

Dwarf *object_file_dwarf(struct object_file *file)
{
    struct debug_info *info = info_of(file);
    if (info->sought_dwarf)
        return info->dwarf;
    info->sought_dwarf = true;
    const char *path;
    const struct elf_image *image = dwarf_image(file, &path);
    if (!image)
        return NULL;
    const char *name;
    const char *shared_id = shared_file_of(image, &name);
    info->dwarf = dwarf_open_image(image, &info->deferred);
    if (!info->dwarf)
        object_file_complain(file, "cannot read the DWARF of %s: %s", path, dwarf_errmsg(-1));
    else if (shared_id && find_shared(file, shared_id, name, path))
        dwarf_setalt(info->dwarf, dwarf_open_image(&info->shared, &info->deferred));
    else if (shared_id)
        object_file_complain(file, "the DWARF of %s is incomplete: its shared part, %s, is missing",
                             file->path, name);
    return info->dwarf;
}

const char *missing_debug_file(struct object_file *file)
{
    if (has_units(&file->image) || separate_debug_image(file))
        return NULL;
    file->debug_info->sought_separate = false;
    return object_file_build_id(file);
}

const char *missing_shared_debug_file(struct object_file *file)
{
    const char *path;
    const char *name;
    const struct elf_image *image = dwarf_image(file, &path);
    const char *id = image ? shared_file_of(image, &name) : NULL;
    return id && !find_shared(file, id, name, path) ? id : NULL;
}

void object_file_unpack_locations(struct object_file *file)
{
    if (object_file_dwarf(file))
        dwarf_unpack_deferred(&file->debug_info->deferred);
}

static void index_units(struct object_file *file)
{
    struct debug_info *info = file->debug_info;
    Dwarf_CU *unit = NULL;
    struct unit_range range;
    int status;
    while (!(status = dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &range.unit, NULL))) {
        Dwarf_Addr base;
        ptrdiff_t at = 0;
        /* The linker leaves the ranges of discarded functions at address 0. */
        while ((at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0)
            if (range.start && range.start < range.end)
                vec_push(&info->units, range);
    }
    /* A file may have .debug_frame and no units at all, which libdw takes for an error. */
    Dwarf_Off next;
    if (status < 0 && dwarf_nextcu(info->dwarf, 0, &next, NULL, NULL, NULL, NULL) != 1)
        object_file_complain(file, "the DWARF of %s is corrupt: some lines may be missing",
                             file->path);
    vec_sort(&info->units, compare_leading_addresses);
}

bool object_file_unit_at(struct object_file *file, target_addr address, Dwarf_Die *unit)
{
    Dwarf *dwarf = object_file_dwarf(file);
    if (!dwarf)
        return false;
    if (dwarf_addrdie(dwarf, address, unit) && dwarf_haspc(unit, address) > 0)
        return true;
    struct debug_info *info = file->debug_info;
    if (!info->indexed_units) {
        info->indexed_units = true;
        index_units(file);
    }
    size_t before = COUNT_UP_TO(info->units.items, info->units.count, address);
    if (!before || address >= info->units.items[before - 1].end)
        return false;
    *unit = info->units.items[before - 1].unit;
    return true;
}
