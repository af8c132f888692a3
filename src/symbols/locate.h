/*
 * From an address in a process to what a person calls it.
 *
 * A location and its strings last until exit, whatever becomes of the process or the module. One
 * address of one file has one location in all processes, so its pointer or id can key a table.
 * Names are the target's text: escape them.
 */
#pragma once

#include "base/types.h"

struct address_space;
struct object_file;

enum language {
    LANGUAGE_NATIVE,
    LANGUAGE_PYTHON,
    LANGUAGE_JAVA,
    LANGUAGE_JAVASCRIPT,
    LANGUAGE_GO,
};

/* "python", "java", "javascript", "go"; NULL for other native code. */
const char *language_name(enum language language);

struct location {
    uint32_t id; /* dense from 0 */
    enum language language;
    /* Interned; all NULL if no symbol covers the address. For data, they name the variable. */
    const char *symbol;   /* as in the file */
    const char *function; /* demangled, with its parameter list */
    uint64_t offset;      /* from the symbol */
    /*
     * Interned, and never NULL: the name without parameters; else "object+0xSTART", for a function
     * known only from unwind tables; else "[object]", or "[unknown]".
     */
    const char *label;
    struct object_file *file; /* NULL outside every module, as for generated code */
    const char *object;       /* the file's interned path, or NULL */
    target_addr address;      /* in the file; with no file, in the process */
};

/* One level of source code at a location. Strings are interned. */
struct source_frame {
    const char *function; /* demangled; NULL if unknown */
    const char *label;    /* as a location's */
    const char *file;     /* NULL if unknown */
    unsigned line;        /* 0 if unknown */
    bool is_inlined;      /* into the frame that follows it */
};

/*
 * None returns NULL. Call them while the process has the code mapped; a repeat costs one hash
 * look-up. A return address is looked up one byte back, inside its call, but `offset` and `address`
 * are its own.
 */
const struct location *locate_code(struct address_space *space, target_addr pc);
const struct location *locate_return(struct address_space *space, target_addr return_address);
/* Outside every module's variables, gives one shared location with no file and address 0. */
const struct location *locate_data(struct address_space *space, target_addr address);

/*
 * A place in a language's source, which is in no module and has no address. The names of `source`
 * are interned, and its label may be left out. Equal places are one location.
 */
const struct location *locate_in_source(enum language language, struct source_frame source);

/* Whether it is such a place. */
static inline bool location_is_source_only(const struct location *location)
{
    return location->language != LANGUAGE_NATIVE && !location->file;
}

/*
 * The functions inlined at a code location, innermost first, then the function that holds them: at
 * least one frame. This reads DWARF, so leave it until a report is written.
 */
const struct source_frame *location_source(const struct location *location, size_t *count);

/* For a return address: the interned name of the import that was called just before it, or NULL. */
const char *location_called_import(const struct location *location);
