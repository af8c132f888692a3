#include "symbols/dwarf/unpack_ahead.h"

#include "base/background.h"
#include "symbols/dwarf/debug_file.h"
#include "symbols/elf/packed_section.h"

#include <sys/mman.h>

static struct {
    bool has_begun;
    const struct elf_section *section; /* until it is taken */
    struct packed_section packed;
    pthread_t thread;
} job;

static void *unpack(void *unused UNUSED)
{
    void *room = mmap(NULL, job.packed.size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    if (packed_section_unpack(&job.packed, room))
        return room;
    munmap(room, job.packed.size);
    return NULL;
}

void unpack_ahead_begin(struct object_file *file)
{
    const struct elf_image *image = job.has_begun ? NULL : separate_debug_image(file);
    const struct elf_section *section = image ? elf_image_section(image, ".debug_info") : NULL;
    if (!section || !section_is_packed(section) ||
        !packed_section_init(&job.packed, image, section))
        return;
    job.has_begun = true;
    if (background_start(&job.thread, unpack))
        job.section = section;
}

void *unpack_ahead_take(const struct elf_section *section)
{
    void *room = NULL;
    if (section == job.section) {
        job.section = NULL;
        pthread_join(job.thread, &room);
    }
    return room;
}
