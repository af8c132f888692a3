/*
 * Writing over a program's code, with a copy of each page as it was, to read from and to restore.
 */
#pragma once

#include "base/map.h"

struct task;

/* No system has smaller pages. */
enum {
    CODE_PAGE = 4096
};

struct code_pages {
    struct map by_address;
};

/* For a forked child. */
void code_pages_init_copy(struct code_pages *pages, const struct code_pages *parent);
void code_pages_deinit(struct code_pages *pages);

/* Reads the code as the program has it. Returns how much was readable. */
size_t code_pages_read(struct code_pages *pages, struct task *task, target_addr address,
                       uint8_t *out, size_t size);

/* Before these bytes are written over. Fails if they cannot be read. */
bool code_pages_save(struct code_pages *pages, struct task *task, target_addr address, size_t size);

/* Saves, and writes at once. */
bool code_pages_write(struct code_pages *pages, struct task *task, target_addr address,
                      const uint8_t *bytes, size_t size);

/*
 * Puts back every changed byte in the pages from `start` to `end`, but for those that `spare`
 * accepts. `task` may be a forked child with its own copy of them. Fails if a write is refused.
 */
bool code_pages_restore(const struct code_pages *pages, struct task *task, target_addr start,
                        target_addr end, bool (*spare)(void *context, target_addr address),
                        void *context);

/* For pages that are restored or gone. */
void code_pages_forget(struct code_pages *pages, target_addr start, target_addr end);
