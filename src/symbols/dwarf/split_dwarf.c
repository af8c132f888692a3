/* Finds what -gsplit-dwarf left out of a file: in its package, or else in the unit's .dwo file. */
#include "symbols/dwarf/split_dwarf.h"

#include "symbols/dwarf/debug_file.h"
#include "symbols/dwarf/split_link.h"
#include "symbols/object_parts.h"

#include <dwarf.h>

struct split_dwarf {
    struct elf_image package_image;
    struct split_parts package;
    struct map units; /* a Dwarf_Die, by the address of its skeleton */
    struct map types; /* a Dwarf_Die, by signature; its `cu` is NULL if the package lacks it */
};

/* The split_dwarf whose package a unit came from, by the unit's Dwarf. */
static struct map packages;

static struct split_dwarf *split_dwarf_of(struct object_file *file)
{
    if (file->split_dwarf)
        return file->split_dwarf;
    struct split_dwarf *split = file->split_dwarf = NEW(struct split_dwarf);
    const char *stems[] = {file->path, separate_debug_path(file)};
    for (size_t i = 0; i < COUNT_OF(stems) && stems[i] && !split->package_image.elf; i++) {
        AUTO_FREE char *path = xasprintf("%s.dwp", stems[i]);
        if (debug_image_init(&split->package_image, file, path))
            split_parts_init(&split->package, &split->package_image);
    }
    return split;
}

static bool link_from_package(struct object_file *file, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
    uint64_t id = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    CLEANUP(split_parts_deinit) struct split_parts parts;
    struct split_dwarf *split = split_dwarf_of(file);
    if (!split_parts_init_from_package(&parts, &split->package, SPLIT_INDEX, id) ||
        !split_link(skeleton, &parts, unit))
        return false;
    map_put(&packages, (uintptr_t)dwarf_cu_getdwarf(unit->cu), split);
    return true;
}

bool packaged_type(Dwarf_Attribute *reference, Dwarf_Die *type)
{
    struct split_dwarf *split = map_get(&packages, (uintptr_t)dwarf_cu_getdwarf(reference->cu));
    if (!split || reference->form != DW_FORM_ref_sig8)
        return false;
    uint64_t signature;
    memcpy(&signature, reference->valp, sizeof signature);
    Dwarf_Die *known = map_get(&split->types, signature);
    if (!known) {
        map_put(&split->types, signature, known = NEW(Dwarf_Die));
        CLEANUP(split_parts_deinit) struct split_parts parts;
        if (split_parts_init_from_package(&parts, &split->package, SPLIT_TYPE_INDEX, signature) &&
            split_open_type(&parts, known))
            map_put(&packages, (uintptr_t)dwarf_cu_getdwarf(known->cu), split);
        else
            known->cu = NULL;
    }
    if (known->cu)
        *type = *known;
    return known->cu;
}

/* Takes over `path`. */
static bool link_from_path(struct object_file *file, char *path, Dwarf_Die *skeleton,
                           Dwarf_Die *unit)
{
    AUTO_FREE char *owned = path;
    struct elf_image image;
    if (!debug_image_init(&image, file, owned))
        return false;
    struct split_parts parts;
    split_parts_init(&parts, &image);
    bool is_linked = split_link(skeleton, &parts, unit);
    split_parts_deinit(&parts);
    elf_image_unmap(&image);
    return is_linked;
}

static const char *string_in(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* Where the compiler left it; or, as a build may have been moved whole, from the file's folder. */
static bool link_from_dwo(struct object_file *file, const char *name, Dwarf_Die *skeleton,
                          Dwarf_Die *unit)
{
    const char *built_in = string_in(skeleton, DW_AT_comp_dir);
    const char *slash = strrchr(name, '/');
    int folder = (int)(strlen(file->path) - strlen(basename(file->path)));
    char *as_built = *name == '/' || !built_in ? xstrdup(name) : xasprintf("%s/%s", built_in, name);
    return link_from_path(file, as_built, skeleton, unit) ||
           link_from_path(file, xasprintf("%.*s%s", folder, file->path, name), skeleton, unit) ||
           (slash && link_from_path(file, xasprintf("%.*s%s", folder, file->path, slash + 1),
                                    skeleton, unit));
}

Dwarf_Die object_file_whole_unit(struct object_file *file, Dwarf_Die *unit)
{
    const char *name = string_in(unit, DW_AT_dwo_name);
    if (!name)
        name = string_in(unit, DW_AT_GNU_dwo_name);
    if (!name)
        return *unit;
    struct map *units = &split_dwarf_of(file)->units;
    Dwarf_Die *whole = map_get(units, (uintptr_t)unit->addr);
    if (whole)
        return *whole;
    map_put(units, (uintptr_t)unit->addr, whole = NEW(Dwarf_Die));
    if (!link_from_package(file, unit, whole) && !link_from_dwo(file, name, unit, whole)) {
        *whole = *unit;
        object_file_complain(file,
                             "some .dwo files of %s are missing or from another build, and no "
                             "%s.dwp has them: inlined frames and arguments are incomplete",
                             file->path, basename(file->path));
    }
    return *whole;
}
