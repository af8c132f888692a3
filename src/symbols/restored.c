#include "symbols/restored.h"

#include "symbols/location_parts.h"
#include "symbols/object_parts.h"
#include "symbols/space_parts.h"

static const char *build_id_of(struct object_file *file)
{
    static struct map ids; /* by file */
    const char *id = map_get(&ids, (uintptr_t)file);
    if (!id && (id = object_file_build_id(file)))
        map_put(&ids, (uintptr_t)file, (void *)id);
    return id;
}

struct location_copy location_copy_of(const struct location *location)
{
    const struct location_record *record = CONTAINER_OF(location, struct location_record, location);
    return (struct location_copy){
        .location = *location,
        .path = location->file ? location->file->known_as : NULL,
        .build_id = location->file && !record->source ? build_id_of(location->file) : NULL,
        .is_return_address = record->is_return_address,
        .called_import = record->is_return_address ? location_called_import(location) : NULL,
        .source = record->source,
        .source_count = record->source_count,
    };
}

/* The path is not trusted: to open a device or a pipe might do something, or never end. */
static struct object_file *same_build_here(const struct location_copy *copy)
{
    struct stat status;
    if (!copy->path || !copy->build_id || stat(copy->path, &status) != 0 ||
        !S_ISREG(status.st_mode) || !status.st_size)
        return NULL;
    struct object_file *file = object_file_open(copy->path);
    return build_id_of(file) == copy->build_id ? file : NULL;
}

const struct location *location_restore(const struct location_copy *copy, bool seeks_source)
{
    static VEC(struct location_record *) restored; /* they last until exit */
    struct location_record *record = location_create(NULL, 0, copy->is_return_address);
    vec_push(&restored, record);
    struct location *location = &record->location;
    uint32_t id = location->id;
    *location = copy->location;
    location->id = id;
    record->knows_import = true;
    record->called_import = copy->called_import;
    location->file = seeks_source && !copy->source_count ? same_build_here(copy) : NULL;
    if (location->file)
        return location;
    location->file = copy->path ? object_file_absent(copy->path) : NULL;
    struct source_frame bare = {location->function, location->label};
    record->source_count = copy->source_count ? copy->source_count : 1;
    record->source =
        xmemdup(copy->source_count ? copy->source : &bare, record->source_count * sizeof bare);
    return location;
}

struct address_space *restored_space_create(void)
{
    struct address_space *space = address_space_create(0);
    space->stale_below = 0;
    space->is_restored = true;
    return space;
}

void restored_space_set_program(struct address_space *space, const char *name)
{
    space->program = name;
}

void restored_space_add(struct address_space *space, const struct place *place)
{
    target_addr inside = place->address - place->is_return_address;
    map_put(&space->locations, pc_key(place->address, place->is_return_address),
            CONTAINER_OF(place->location, struct location_record, location));
    free(map_get(&space->extents, inside));
    map_put(&space->extents, inside, xmemdup(&place->extent, sizeof place->extent));
}
