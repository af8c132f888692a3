#include "symbols/dwarf/unpack_ahead.h"

#include "base/background.h"
#include "symbols/address_space.h"
#include "symbols/dwarf/debug_file.h"
#include "symbols/elf/packed_section.h"
#include "symbols/object_file.h"

#include <stdatomic.h>

/* The largest first, so that the engine can share the rest if it is early. */
static const char *const names[] = {".debug_info", ".debug_line", ".debug_abbrev", ".debug_str"};

static struct job {
    const struct elf_section *section; /* NULL if there is nothing to do, or it has been taken */
    struct packed_section packed;
    void *bytes;
} jobs[COUNT_OF(names)];

static atomic_size_t next_job;
static pthread_t helper;
static bool has_begun, has_helper;

static void *do_jobs(void *unused UNUSED)
{
    for (size_t at; (at = next_job++) < COUNT_OF(jobs);)
        if (jobs[at].section)
            jobs[at].bytes = packed_section_map(&jobs[at].packed);
    return NULL;
}

static void begin_for(const struct elf_image *image)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct elf_section *section = elf_image_section(image, names[i]);
        if (section && section_is_packed(section) &&
            packed_section_init(&jobs[i].packed, image, section)) {
            jobs[i].section = section;
            has_begun = true;
        }
    }
    has_helper = has_begun && background_start(&helper, do_jobs, NULL);
}

void unpack_ahead_begin(struct address_space *space)
{
    size_t count;
    const struct module *modules = address_space_modules(space, &count);
    for (size_t i = 0; i < count && !has_begun; i++) {
        struct object_file *file = modules[i].file;
        if (strcmp(object_file_name(file), "libc.so.6") == 0 && separate_debug_image(file))
            begin_for(separate_debug_image(file));
    }
}

static void finish_jobs(void)
{
    do_jobs(NULL);
    if (has_helper)
        pthread_join(helper, NULL);
    has_helper = false;
}

void *unpack_ahead_take(const struct elf_section *section)
{
    for (struct job *job = jobs; job < jobs + COUNT_OF(jobs); job++) {
        if (job->section == section) {
            finish_jobs();
            job->section = NULL;
            return job->bytes;
        }
    }
    return NULL;
}
