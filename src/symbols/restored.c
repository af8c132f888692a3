#include "symbols/restored.h"

#include "symbols/location_parts.h"
#include "symbols/object_parts.h"
#include "symbols/space_parts.h"

struct location_copy location_copy_of(const struct location *location)
{
    const struct location_record *record = CONTAINER_OF(location, struct location_record, location);
    return (struct location_copy){
        .location = *location,
        .path = location->file ? location->file->known_as : NULL,
        .called_import = record->is_return_address ? location_called_import(location) : NULL,
        .source = record->source,
        .source_count = record->source_count,
    };
}

const struct location *location_restore(const struct location_copy *copy)
{
    static VEC(struct location_record *) restored; /* they last until exit */
    struct location_record *record = location_create(NULL, 0, false);
    struct location *location = &record->location;
    uint32_t id = location->id;
    *location = copy->location;
    location->id = id;
    location->file = copy->path ? object_file_absent(copy->path) : NULL;
    record->knows_import = true;
    record->called_import = copy->called_import;
    struct source_frame bare = {location->function, location->label};
    record->source_count = copy->source_count ? copy->source_count : 1;
    record->source =
        xmemdup(copy->source_count ? copy->source : &bare, record->source_count * sizeof bare);
    vec_push(&restored, record);
    return location;
}

struct address_space *restored_space_create(void)
{
    struct address_space *space = address_space_create(0);
    space->is_stale = false;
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
