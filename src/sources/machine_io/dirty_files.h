/*
 * Who dirtied each file's pages, so that their write-back can be charged to them.
 *
 * The kernel writes a page back within about 35 s. So a file is forgotten after a minute or two,
 * and sooner if there are very many.
 */
#pragma once

#include "sources/machine_io/machine_account.h"

/* All zeroes is an empty one. */
struct dirty_files {
    struct map recent, older; /* by a number that stands for the file */
    uint64_t recent_since;
};

void dirty_files_deinit(struct dirty_files *files);

/* A page, or a folio of unknown size. */
void dirty_files_note(struct dirty_files *files, uint64_t file, struct io_user user, uint64_t time);

/* Charges so many bytes that were written back. Those of no known user are left out. */
void dirty_files_charge(struct dirty_files *files, uint64_t file, uint64_t bytes,
                        struct machine_account *account, const struct device *disk);
