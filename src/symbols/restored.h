/*
 * Locations and address spaces as a recording gives them. They answer with what they were told,
 * and never look at a process. Strings are interned.
 */
#pragma once

#include "symbols/address_space.h"
#include "symbols/locate.h"

/* A location in plain data. */
struct location_copy {
    struct location location; /* but for its file */
    const char *path;         /* of that, or NULL */
    const char *build_id;     /* likewise */
    bool is_return_address;
    const char *called_import;
    const struct source_frame *source; /* none if it has not been read */
    size_t source_count;
};

/* It reads no DWARF. */
struct location_copy location_copy_of(const struct location *location);
/*
 * A new location, with an id of its own. If it has no source and `seeks_source`, that is read from
 * the file, where this machine has the same build of it.
 */
const struct location *location_restore(const struct location_copy *copy, bool seeks_source);

/* For address_space_destroy. */
struct address_space *restored_space_create(void);
void restored_space_set_program(struct address_space *space, const char *name);

/* What a space says of one address. */
struct place {
    target_addr address; /* of code, or of a variable */
    bool is_return_address;
    const struct location *location;
    struct code_extent extent; /* of the byte before a return address */
};

void restored_space_add(struct address_space *space, const struct place *place);
