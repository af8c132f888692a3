/*
 * Prototypes by name: those that the user gave, and those that xtrace ships. The user's are parsed
 * at once, so that a mistake is told early. The shipped ones are parsed as they are first needed.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

struct prototype;

/* The user's. All zeroes is an empty one. A later definition replaces an earlier. */
struct prototype_library {
    struct map prototypes, typedefs; /* by interned name */
    VEC(char *) problems;            /* about lines of files that were skipped */
};

void prototype_library_deinit(struct prototype_library *library);

/* A bad line is skipped and noted in `problems`. Fails only if the file cannot be read as text. */
bool prototype_library_add_file(struct prototype_library *library, const char *path,
                                struct error *error);
/* Any number of items, each ended by a semicolon. Fails at the first mistake. */
bool prototype_library_add_text(struct prototype_library *library, const char *text,
                                struct error *error);

/* Names are interned. Each returns NULL if there is none. */
const struct prototype *prototype_library_find(const struct prototype_library *library,
                                               const char *name);
const struct prototype *shipped_prototype(const char *name);

/* Their text, with one item or comment a line. */
extern const char shipped_prototypes[];
