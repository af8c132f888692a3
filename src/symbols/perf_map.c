#include "symbols/perf_map.h"

#include "base/intern.h"
#include "host/procfs.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_STEP = 64 << 10,
    LARGEST_MAP = 512 << 20,
};

struct perf_map {
    pid_t pid; /* in the process's own namespace */
    uid_t owner;
    off_t parsed;
    VEC(struct perf_map_entry) entries; /* in the file's order */
};

struct perf_map *perf_map_create(pid_t tid)
{
    struct perf_map *map = NEW(struct perf_map);
    CLEANUP(buffer_deinit) struct buffer status = {0};
    if (procfs_read(tid, "status", &status)) {
        map->owner = (uid_t)procfs_number(&status, "Uid", 10);
        map->pid = procfs_innermost_id(&status, "NStgid");
    }
    return map;
}

void perf_map_destroy(struct perf_map *map)
{
    if (map)
        vec_deinit(&map->entries);
    free(map);
}

/* START SIZE NAME, the numbers in hex. */
static void parse_line(struct perf_map *map, char *line)
{
    target_addr start = strtoull(line, &line, 16);
    uint64_t size = strtoull(line, &line, 16);
    if (size && *line == ' ')
        vec_push(&map->entries, (struct perf_map_entry){start, start + size, intern(line + 1)});
}

/* A line that has no end yet is left for next time. */
static void parse_new_lines(struct perf_map *map, int fd)
{
    AUTO_FREE char *text = xcalloc(1, READ_STEP);
    for (ssize_t size; (size = pread(fd, text, READ_STEP, map->parsed)) > 0;) {
        char *line = text;
        for (char *end; (end = memchr(line, '\n', (size_t)(text + size - line))); line = end + 1) {
            *end = '\0';
            parse_line(map, line);
        }
        if (line == text && size < READ_STEP)
            break;
        map->parsed += line == text ? size : line - text;
    }
}

static void catch_up(struct perf_map *map, pid_t tid)
{
    char path[80];
    snprintf(path, sizeof path, "/proc/%d/root/tmp/perf-%d.map", tid, map->pid);
    /* Anyone can put a file in /tmp: believe only the process's own user, and root. */
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size <= map->parsed ||
        status.st_size > LARGEST_MAP || (status.st_uid != map->owner && status.st_uid != 0))
        return;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return;
    parse_new_lines(map, fd);
    close(fd);
}

const struct perf_map_entry *perf_map_find(struct perf_map *map, pid_t tid, target_addr address)
{
    catch_up(map, tid);
    for (size_t i = map->entries.count; i-- > 0;)
        if (address >= map->entries.items[i].start && address < map->entries.items[i].end)
            return &map->entries.items[i];
    return NULL;
}
