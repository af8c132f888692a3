#include "report/paths/path_frame.h"

#include "base/intern.h"
#include "base/map.h"
#include "base/vec.h"
#include "model/call.h"
#include "symbols/address_space.h"
#include "symbols/demangle.h"
#include "symbols/object_file.h"

static struct map frames; /* by a hash of their fields, or the next free key after it */
static VEC(const struct path_frame *) by_location, by_callee;

static bool are_alike(const struct path_frame *a, const struct path_frame *b)
{
    return a->kind == b->kind && a->language == b->language && a->name == b->name &&
           a->object == b->object && a->file == b->file && a->line == b->line &&
           a->location == b->location;
}

const struct path_frame *path_frame_like(struct path_frame model)
{
    uint64_t identity[] = {model.kind, (uintptr_t)model.name, (uintptr_t)model.object,
                           model.line, (uintptr_t)model.file, (uintptr_t)model.location};
    uint64_t key = hash_bytes(identity, sizeof identity);
    for (const struct path_frame *known; (known = map_get(&frames, key)); key++)
        if (are_alike(known, &model))
            return known;
    model.id = (uint32_t)frames.count;
    model.plain_name = model.plain_name ? model.plain_name : model.name;
    struct path_frame *frame = xmemdup(&model, sizeof model);
    map_put(&frames, key, frame);
    return frame;
}

const struct path_frame *path_frame_named(enum frame_kind kind, const char *name,
                                          const char *object)
{
    return path_frame_like((struct path_frame){
        .kind = kind, .name = intern(name), .object = object ? intern(object) : NULL});
}

static enum frame_kind kind_of_code_in(struct address_space *space, const char *object)
{
    return object && object == address_space_program(space) ? FRAME_USER : FRAME_LIBRARY;
}

static bool is_library_source(const struct location *location, const char *file)
{
    static const char *const folders[] = {"/lib/python3", "/lib64/python3", "-packages/",
                                          "<frozen ", "/node_modules/"};
    static const char *const packages[] = {"java.", "javax.", "jdk.", "sun.", "com.sun."};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    for (size_t i = 0; location->language == LANGUAGE_JAVA && i < COUNT_OF(packages); i++)
        if (strncmp(location->label, packages[i], strlen(packages[i])) == 0)
            return true;
    /* V8's builtins have no file. */
    return location->language == LANGUAGE_JAVASCRIPT &&
           (!*file || strncmp(file, "node:", strlen("node:")) == 0);
}

/* Its source file stands for an object, and tells functions of one name apart. */
static struct path_frame describe_source(const struct location *location)
{
    size_t count;
    const char *file = location_source(location, &count)->file;
    return (struct path_frame){
        .kind = is_library_source(location, file ? file : "") ? FRAME_LIBRARY : FRAME_USER,
        .language = location->language,
        .name = location->label,
        .object = file ? intern(basename(file)) : NULL,
        .location = location,
    };
}

const struct path_frame *path_frame_at(struct address_space *space, const struct location *location)
{
    const struct path_frame **frame = vec_slot(&by_location, location->id);
    if (!*frame && location_is_source_only(location))
        *frame = path_frame_like(describe_source(location));
    if (!*frame) {
        const char *object = location->file ? object_file_name(location->file) : NULL;
        *frame = path_frame_like((struct path_frame){
            .kind = kind_of_code_in(space, object),
            .language = location->language,
            .name = location->label,
            .object = object,
            .location = location,
        });
    }
    return *frame;
}

static struct path_frame describe_callee(struct address_space *space, const struct callee *callee)
{
    struct path_frame frame = {
        .name = callee->name,
        .plain_name = callee->symbol ? demangle(callee->symbol, DEMANGLE_PLAIN) : NULL,
    };
    switch (callee->kind) {
    case CALL_SYSCALL:
        frame.kind = FRAME_SYSCALL;
        break;
    case CALL_LIBCALL: /* its object is the importer */
        frame.kind = FRAME_LIBRARY;
        break;
    case CALL_FUNCTION:
        frame.kind = kind_of_code_in(space, callee->object);
        frame.object = callee->object;
        break;
    default:
        frame.kind = FRAME_PROBE;
        frame.plain_name = NULL;
    }
    return frame;
}

const struct path_frame *path_frame_of_callee(struct address_space *space,
                                              const struct callee *callee)
{
    const struct path_frame **frame = vec_slot(&by_callee, callee->id);
    return *frame ? *frame : (*frame = path_frame_like(describe_callee(space, callee)));
}

const struct path_frame *path_frame_of_thread(const struct thread *thread, enum split_by by)
{
    if (by == BY_COMM)
        return path_frame_named(FRAME_GROUP, thread->comm, NULL);
    if (by != BY_THREAD && by != BY_PROCESS)
        return NULL;
    AUTO_FREE char *name = by == BY_THREAD ? xasprintf("thread %d (%s)", thread->tid, thread->comm)
                                           : xasprintf("process %d", thread->pid);
    return path_frame_named(FRAME_GROUP, name, NULL);
}

const char *frame_kind_name(enum frame_kind kind)
{
    static const char *const names[FRAME_KIND_COUNT] = {"user", "library", "syscall", "kernel",
                                                        "wait", "probe",   "group"};
    return names[kind];
}
