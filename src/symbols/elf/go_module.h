/*
 * Where the Go runtime's tables lie in a file.
 *
 * The system's linker, which any program that calls C goes through, may merge the function table
 * into another section, and puts C's code before Go's. So all is taken from the record that the
 * runtime itself goes by, its moduledata.
 */
#pragma once

#include "base/cursor.h"

struct object_file;

#define GO_MAGIC_1_18 0xfffffff0U
#define GO_MAGIC_1_20 0xfffffff1U

struct go_module {
    target_addr record; /* the moduledata */
    struct cursor table;
    target_addr text;          /* what the table's code offsets count from */
    target_addr function_data; /* and its offsets of "funcdata" */
};

bool go_module_find(struct object_file *file, struct go_module *module);
