/*
 * The process in a core file, made whole: a core leaves out the code and constants that are in
 * files, so those are found, and used only if they are the very ones that it had mapped.
 */
#pragma once

#include "base/map.h"
#include "model/event.h"
#include "sources/core/core_file.h"
#include "symbols/mappings.h"

struct core_paths {
    const char *core;
    const char *program, *root; /* where its files are, if they have moved; or NULL */
};

struct core_process {
    struct saved_process saved; /* with all of its memory */
    struct core_file core;
    struct map files; /* by interned path */
};

/* Deinit it either way. What is missing or wrong, but leaves something to show, is a notice. */
bool core_process_init(struct core_process *process, const struct core_paths *paths,
                       struct sink *notices, struct error *error);
void core_process_deinit(struct core_process *process);
