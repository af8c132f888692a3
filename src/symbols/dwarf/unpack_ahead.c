#include "symbols/dwarf/unpack_ahead.h"

#include "symbols/dwarf/debug_file.h"
#include "symbols/elf/packed_section.h"

#include <pthread.h>
#include <signal.h>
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
    /* Signals are the engine's, but for the fault of reading a file that has been truncated. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    if (pthread_create(&job.thread, NULL, unpack, NULL) == 0)
        job.section = section;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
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
