#include "symbols/mappings.h"

#include "host/leases.h"
#include "host/procfs.h"
#include "host/served_mounts.h"
#include "symbols/elf/file_bytes.h"
#include "symbols/object_parts.h"
#include "symbols/started_as.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    COMPARED_BYTES = 1024, /* enough for the program headers and the build id */
    LARGEST_COPY = 1 << 30,
};

static size_t read_process(const struct memory *self, target_addr address, void *out, size_t size)
{
    const struct process_memory *process = CONTAINER_OF(self, const struct process_memory, memory);
    struct iovec local = {out, size};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel wants it as a pointer */
    struct iovec remote = {(void *)(uintptr_t)address, size};
    ssize_t copied = process_vm_readv(process->tid, &local, 1, &remote, 1, 0);
    return copied > 0 ? (size_t)copied : 0;
}

struct process_memory process_memory_of(pid_t tid)
{
    return (struct process_memory){.memory.read = read_process, .tid = tid};
}

static bool drop_deleted_mark(char *path)
{
    static const char mark[] = " (deleted)";
    size_t kept = excess(strlen(path), strlen(mark));
    if (strcmp(path + kept, mark) != 0)
        return false;
    path[kept] = '\0';
    return true;
}

/* The kernel writes a newline in a path as \012. */
static void restore_newlines(char *path)
{
    for (char *at = path; (at = strstr(at, "\\012"));) {
        *at++ = '\n';
        memmove(at, at + 3, strlen(at + 3) + 1);
    }
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
static bool parse_line(char *at, struct mapping *mapping)
{
    mapping->start = strtoull(at, &at, 16);
    mapping->end = strtoull(at + (*at == '-'), &at, 16);
    if (strnlen(at, 6) < 6)
        return false;
    mapping->is_readable = at[1] == 'r';
    mapping->is_writable = at[2] == 'w';
    mapping->is_executable = at[3] == 'x';
    mapping->is_shared = at[4] == 's';
    mapping->offset = strtoull(at + 5, &at, 16);
    unsigned major_number = (unsigned)strtoul(at, &at, 16);
    mapping->device = makedev(major_number, (unsigned)strtoul(at + (*at == ':'), &at, 16));
    mapping->inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    mapping->is_deleted = drop_deleted_mark(at);
    restore_newlines(at);
    mapping->path = at;
    return true;
}

/* In smaps, lines such as "Rss:   12 kB" follow each mapping. */
static void parse_figure(const char *line, struct mapping *mapping)
{
    uint64_t *figure = strncmp(line, "Rss:", 4) == 0    ? &mapping->rss
                       : strncmp(line, "Pss:", 4) == 0  ? &mapping->pss
                       : strncmp(line, "Swap:", 5) == 0 ? &mapping->swap
                                                        : NULL;
    if (figure)
        *figure = strtoull(strchr(line, ':') + 1, NULL, 10) * 1024;
}

static bool parse_list(struct mapping_list *list, bool whole)
{
    if (!list->text.length) {
        errno = ESRCH;
        return false;
    }
    buffer_text(&list->text);
    for (char *rest = list->text.data, *line; (line = strsep(&rest, "\n"));) {
        struct mapping mapping = {0};
        if (isupper((unsigned char)*line) && list->mappings.count)
            parse_figure(line, &vec_last(&list->mappings));
        else if (parse_line(line, &mapping) &&
                 (whole || *mapping.path == '/' || strcmp(mapping.path, "[vdso]") == 0))
            vec_push(&list->mappings, mapping);
    }
    return true;
}

static bool read_list(struct mapping_list *list, pid_t tid, const char *file, bool whole)
{
    *list = (struct mapping_list){.tid = tid};
    return procfs_read(tid, file, &list->text) && parse_list(list, whole);
}

static int open_maps(pid_t tid)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/maps", tid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Cuts the text off at the first line that starts at `limit` or above, if it has one by now. */
static bool cut_at(struct buffer *text, size_t *line, target_addr limit)
{
    for (const char *end; (end = memchr(text->data + *line, '\n', text->length - *line));) {
        if (strtoull(text->data + *line, NULL, 16) >= limit) {
            text->length = *line;
            return true;
        }
        *line = (size_t)(end + 1 - text->data);
    }
    return false;
}

bool mapping_list_init_below(struct mapping_list *list, pid_t tid, target_addr limit)
{
    /* The kernel writes only as many lines as are asked for. */
    enum {
        CHUNK = 4096
    };
    *list = (struct mapping_list){.tid = tid};
    struct buffer *text = &list->text;
    int fd = open_maps(tid);
    if (fd < 0)
        return false;
    size_t line = 0;
    ssize_t got;
    do {
        got = read(fd, buffer_room(text, CHUNK), CHUNK);
        text->length += got > 0 ? (size_t)got : 0;
    } while (got > 0 && !cut_at(text, &line, limit));
    int cause = errno;
    close(fd);
    errno = cause;
    return got >= 0 && parse_list(list, true);
}

bool mapping_list_init(struct mapping_list *list, pid_t tid)
{
    return read_list(list, tid, "maps", false);
}

bool mapping_list_init_whole(struct mapping_list *list, pid_t tid)
{
    return read_list(list, tid, "maps", true);
}

bool mapping_list_init_measured(struct mapping_list *list, pid_t tid)
{
    return read_list(list, tid, "smaps", true);
}

bool mapping_list_init_saved(struct mapping_list *list, const struct saved_process *saved)
{
    *list = (struct mapping_list){.saved = saved};
    vec_copy(&list->mappings, &saved->mappings);
    return list->mappings.count;
}

void mapping_list_deinit(struct mapping_list *list)
{
    vec_deinit(&list->mappings);
    buffer_deinit(&list->text);
}

/* PROCMAP_QUERY, from Linux 6.11, costs the same however many mappings there are. */
static bool query_extent(pid_t tid, target_addr address, struct address_range *extent)
{
    struct {
        uint64_t size, flags, address, start, end, rest[8];
    } query = {sizeof query, .address = address};
    int fd = open_maps(tid);
    if (fd < 0)
        return false;
    bool is_answered = ioctl(fd, _IOWR('f', 17, __typeof__(query)), &query) == 0;
    close(fd);
    *extent = (struct address_range){query.start, query.end};
    return is_answered;
}

struct address_range mapping_extent_at(pid_t tid, target_addr address)
{
    struct address_range extent;
    if (query_extent(tid, address, &extent))
        return extent;
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    mapping_list_init_whole(&list, tid);
    vec_for_each (mapping, &list.mappings)
        if (address >= mapping->start && address < mapping->end)
            return (struct address_range){mapping->start, mapping->end};
    return (struct address_range){0};
}

bool mapping_is_executed_file(const struct mapping_list *list, const struct mapping *mapping)
{
    if (list->saved)
        return mapping->path == list->saved->program;
    char link[48];
    char path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", list->tid);
    ssize_t length = readlink(link, path, sizeof path - 1);
    if (length <= 0)
        return false;
    path[length] = '\0';
    drop_deleted_mark(path);
    return strcmp(path, mapping->path) == 0;
}

/* The nearest mapping, at or below `mapping`, of the same file's first bytes. */
static const struct mapping *header_mapping(const struct mapping_list *list,
                                            const struct mapping *mapping)
{
    size_t at = (size_t)(mapping - list->mappings.items);
    const struct mapping *header = NULL;
    /* lld puts several segments in a file's first page, and so maps that page several times. */
    do {
        const struct mapping *candidate = &list->mappings.items[at];
        bool is_header = mappings_share_file(candidate, mapping) && candidate->offset == 0;
        if (header && !is_header)
            break;
        if (is_header)
            header = candidate;
    } while (at--);
    return header;
}

static bool starts_as_mapped(const struct mapping_list *list, const struct mapping *mapping,
                             const struct object_file *file)
{
    const struct mapping *header = header_mapping(list, mapping);
    struct process_memory process = process_memory_of(list->tid);
    uint8_t mapped[COMPARED_BYTES];
    size_t size = min_u64(sizeof mapped, file->image.bytes.left);
    return header && size && memory_read(&process.memory, header->start, mapped, size) &&
           memcmp(mapped, file->image.bytes.at, size) == 0;
}

/* Takes over `route`. */
static struct object_file *try_route(const struct mapping_list *list, const struct mapping *mapping,
                                     char *route)
{
    AUTO_FREE char *owned = route;
    struct stat status;
    if (served_mounts_have_path(owned) || stat(owned, &status) != 0 || !S_ISREG(status.st_mode) ||
        access(owned, R_OK) != 0)
        return NULL;
    struct object_file *file = object_file_open_as(owned, mapping->path, list->tid);
    /* On overlayfs and btrfs, the one file has different numbers here and there. */
    bool is_same = (status.st_ino == mapping->inode && status.st_dev == mapping->device) ||
                   starts_as_mapped(list, mapping, file);
    return is_same ? file : NULL;
}

static struct object_file *copy_vdso(const struct mapping_list *list, const struct mapping *mapping)
{
    struct process_memory process = process_memory_of(list->tid);
    size_t size = mapping->end - mapping->start;
    void *bytes = xcalloc(1, size);
    const struct memory *memory = list->saved ? &list->saved->memory : &process.memory;
    size = memory->read(memory, mapping->start, bytes, size);
    return object_file_from_bytes(bytes, size, mapping->path);
}

/* Reads each segment back to its offset in the file. Returns the bias. */
static target_addr copy_segments(const struct memory *memory, const struct elf_image *headers,
                                 target_addr base, struct buffer *copy)
{
    const GElf_Phdr *first = elf_image_segment(headers, PT_LOAD);
    target_addr bias = first ? base + first->p_offset - first->p_vaddr : 0;
    vec_for_each (segment, &headers->segments) {
        if (segment->p_type != PT_LOAD || segment->p_offset > LARGEST_COPY ||
            segment->p_filesz > LARGEST_COPY)
            continue;
        size_t growth = excess(segment->p_offset + segment->p_filesz, copy->length);
        memset(buffer_room(copy, growth), 0, growth);
        copy->length += growth;
        memory->read(memory, bias + segment->p_vaddr, copy->data + segment->p_offset,
                     segment->p_filesz);
    }
    return bias;
}

/* The last resort. The copy has dynamic symbols and unwind tables, but no sections. */
static struct object_file *copy_from_memory(const struct mapping_list *list,
                                            const struct mapping *mapping)
{
    const struct mapping *header = header_mapping(list, mapping);
    struct process_memory process = process_memory_of(list->tid);
    uint64_t page[512];
    if (!header || !memory_read(&process.memory, header->start, page, sizeof page))
        return NULL;
    elf_header_drop_sections(page, sizeof page);
    struct elf_image headers;
    if (!elf_image_init(&headers, page, sizeof page))
        return NULL;
    struct buffer copy = {0};
    target_addr bias = copy_segments(&process.memory, &headers, header->start, &copy);
    elf_image_deinit(&headers);

    elf_header_drop_sections(copy.data, copy.length);
    struct object_file *file = object_file_from_bytes(copy.data, copy.length, mapping->path);
    file->applied_bias = bias;
    file->user = list->tid;
    object_file_complain(file,
                         "%s is deleted, replaced or unreadable: using the process's copy, "
                         "which names only exported functions",
                         file->path);
    return file;
}

static struct object_file *as_started(const struct mapping_list *list,
                                      const struct mapping *mapping, struct object_file *file)
{
    /* The loader can be run as a program, and is known by its own name. */
    if (strstr(file->name, ".so") || !mapping_is_executed_file(list, mapping))
        return file;
    const char *link = link_started_through(list->tid, file->image.word_size, file->name);
    AUTO_FREE char *program = xasprintf("/proc/%d/exe", list->tid);
    return link ? object_file_through_link(file, program, link) : file;
}

static struct object_file *opened_earlier(const struct mapping_list *list,
                                          const struct mapping *mapping)
{
    struct object_file *file = object_file_by_inode(mapping->device, mapping->inode);
    return file && (file_bytes_are_mapped(file->image.bytes.at) ||
                    starts_as_mapped(list, mapping, file))
               ? file
               : NULL;
}

/* A loader opens a file afresh, which would have broken a lease, and maps its data too. */
static bool is_leased(const struct mapping_list *list, const struct mapping *mapping)
{
    vec_for_each (other, &list->mappings)
        if (other != mapping && !other->is_shared && mappings_share_file(other, mapping))
            return false;
    return !mapping->is_deleted && !object_file_by_inode(mapping->device, mapping->inode) &&
           lease_is_held(list->tid, mapping->inode);
}

struct object_file *mapping_open(const struct mapping_list *list, const struct mapping *mapping)
{
    if (!mapping->inode)
        return strcmp(mapping->path, "[vdso]") == 0 ? copy_vdso(list, mapping) : NULL;
    if (list->saved)
        return list->saved->open(list->saved, mapping);
    if (served_mounts_have_device(mapping->device))
        return served_mounts_file(mapping->device, mapping->inode);
    if (is_leased(list, mapping))
        return NULL;
    pid_t tid = list->tid;
    struct object_file *file = NULL;
    /* A path is from xtrace's root if the process only chrooted, and else from its own. */
    if (!mapping->is_deleted)
        file = try_route(list, mapping, xasprintf("/proc/%d/root%s", tid, mapping->path));
    if (!file && !mapping->is_deleted)
        file = try_route(list, mapping, xstrdup(mapping->path));
    if (!file)
        file = try_route(list, mapping,
                         xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start,
                                   mapping->end));
    if (!file && mapping_is_executed_file(list, mapping))
        file = try_route(list, mapping, xasprintf("/proc/%d/exe", tid));
    if (!file)
        file = opened_earlier(list, mapping);
    if (!file || !file->image.elf)
        file = copy_from_memory(list, mapping);
    return file && file->image.elf ? as_started(list, mapping, file) : NULL;
}
