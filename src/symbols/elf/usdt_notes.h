/* The USDT probes that <sys/sdt.h> records in a file's .note.stapsdt. Strings last until exit. */
#pragma once

#include "base/vec.h"
#include "model/point.h"

struct object_file;

/* One site of a probe, which may have several. */
struct usdt_note {
    target_addr address;
    target_addr semaphore; /* or 0 */
    const char *provider, *name, *arguments;
};

typedef VEC(struct usdt_note) usdt_note_list;

void usdt_notes_read(struct object_file *file, usdt_note_list *notes);

/* Returns how many there are. One that cannot be fetched is a constant 0, and a file's problem. */
size_t usdt_note_operands(struct object_file *file, const struct usdt_note *note,
                          struct probe_operand operands[PROBE_OPERAND_LIMIT]);
