#include "sources/facts/descriptor_lookup.h"

#include "base/clock.h"
#include "decode/operands.h"
#include "host/procfs.h"
#include "model/event.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define LISTING_CREDIT (2 * NS_PER_SECOND)

enum {
    TIME_PER_LISTING_TIME = 20
};

struct link {
    char path[48];
    char text[PATH_MAX];
};

void descriptor_lookup_init(struct descriptor_lookup *lookup)
{
    *lookup = (struct descriptor_lookup){.files = file_finder_create(&lookup->devices)};
}

void descriptor_lookup_deinit(struct descriptor_lookup *lookup)
{
    file_finder_destroy(lookup->files);
    found_file_deinit(&lookup->found);
    buffer_deinit(&lookup->path);
    devices_deinit(&lookup->devices);
}

static struct channel *channel_of_file(struct found_file *file)
{
    return channel_create(S_ISFIFO(file->type) ? CHANNEL_PIPE : CHANNEL_FILE,
                          buffer_text(&file->path), file->mount.disk);
}

/* Returns what follows the prefix, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Where /dev/stdout and /dev/fd/N lead. */
static int own_descriptor_named(const char *path)
{
    const char *number = after(path, "/proc/self/fd/");
    bool is_number = number && *number && !number[strspn(number, "0123456789")];
    return is_number ? (int)strtol(number, NULL, 10) : -1;
}

struct channel *descriptor_lookup_name(struct descriptor_lookup *lookup,
                                       const struct descriptor_scope *scope, int directory,
                                       const char *name)
{
    if (*name != '/') {
        const struct channel *base = descriptor_get(scope->table, directory);
        if (!base || *base->name != '/')
            return NULL;
        lookup->path.length = 0;
        buffer_printf(&lookup->path, "%s/%s", base->name, name);
        name = buffer_text(&lookup->path);
    }
    struct found_file *file = &lookup->found;
    file_find(lookup->files, scope->thread->tid, scope->root, name, file);
    int fd = own_descriptor_named(buffer_text(&file->path));
    if (fd < 0)
        return file->path.length < PATH_MAX ? channel_of_file(file) : NULL;
    const struct channel *same = descriptor_get(scope->table, fd);
    return same && !same->ends ? channel_create(same->kind, same->name, same->disk) : NULL;
}

static bool read_link(pid_t tid, int fd, struct link *link)
{
    if (fd == AT_FDCWD)
        snprintf(link->path, sizeof link->path, "/proc/%d/cwd", tid);
    else
        snprintf(link->path, sizeof link->path, "/proc/%d/fd/%d", tid, fd);
    ssize_t length = readlink(link->path, link->text, sizeof link->text - 1);
    if (length < 0)
        descriptor_note_failure(tid);
    link->text[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

static uint64_t hash_link(const struct link *link)
{
    return hash_bytes(link->text, strlen(link->text));
}

static struct channel *socket_at(const struct descriptor_scope *scope, int fd,
                                 struct socket_table *sockets)
{
    struct socket_identity identity;
    if (!socket_identify(scope->thread->tid, fd, &identity))
        return channel_create_socket("socket", false, NULL);
    char *protocol = identity.protocol;
    struct socket_ends ends = socket_table_find(sockets, protocol, identity.inode);
    bool is_stream =
        after(protocol, "TCP") || after(protocol, "MPTCP") || strstr(protocol, "STREAM");
    bool is_unix = after(protocol, "UNIX"),
         is_internet = strstr(protocol, "TCP") || after(protocol, "UDP");
    protocol[strcspn(protocol, "v-")] = '\0'; /* TCPv6, UNIX-STREAM */
    struct channel *socket =
        channel_create_socket(protocol, is_stream, is_internet ? scope->network : NULL);
    if (is_unix && !ends.local.family)
        ends.local = socket_address_unix(NULL, 0, identity.inode);
    *socket->ends = ends;
    return socket;
}

static struct channel *file_at(struct descriptor_lookup *lookup,
                               const struct descriptor_scope *scope, struct link *link)
{
    static const char deleted[] = " (deleted)";
    size_t stem = excess(strlen(link->text), strlen(deleted));
    if (strcmp(link->text + stem, deleted) == 0)
        link->text[stem] = '\0';
    file_find_by_link(lookup->files, scope->thread->tid, scope->root, link->path, link->text,
                      &lookup->found);
    struct channel *channel = channel_of_file(&lookup->found);
    struct stat status;
    channel->is_read_only = channel->kind == CHANNEL_PIPE && lstat(link->path, &status) == 0 &&
                            !(status.st_mode & S_IWUSR);
    return channel;
}

static struct channel *enter(struct descriptor_lookup *lookup, const struct descriptor_scope *scope,
                             int fd, struct socket_table *sockets)
{
    struct link link;
    struct channel *channel = NULL;
    if (read_link(scope->thread->tid, fd, &link)) {
        uint64_t hash = hash_link(&link);
        channel = after(link.text, "socket:[") ? socket_at(scope, fd, sockets)
                                               : file_at(lookup, scope, &link);
        channel->link_hash = hash;
    }
    descriptor_set(scope->table, fd, channel);
    return channel;
}

struct channel *descriptor_look_up(struct descriptor_lookup *lookup,
                                   const struct descriptor_scope *scope, int fd)
{
    uint64_t start = clock_now();
    bool may_list = start >= lookup->may_list_at;
    CLEANUP(socket_table_deinit)
    struct socket_table sockets =
        may_list ? network_sockets(scope->network) : (struct socket_table){-1};
    struct channel *channel = enter(lookup, scope, fd, &sockets);
    if (sockets.listed && may_list)
        lookup->may_list_at = max_u64(lookup->may_list_at, excess(start, LISTING_CREDIT)) +
                              TIME_PER_LISTING_TIME * (clock_now() - start);
    lookup->unlisted_sockets += sockets.listed && !may_list;
    return channel;
}

void descriptor_look_up_pair(struct descriptor_lookup *lookup, const struct descriptor_scope *scope,
                             const int fds[2])
{
    struct socket_table none = {-1};
    struct channel *first = channel_share(enter(lookup, scope, fds[0], &none));
    struct channel *second = enter(lookup, scope, fds[1], &none);
    if (first && second && first->ends && second->ends) {
        channel_set_peer(first, &second->ends->local);
        channel_set_peer(second, &first->ends->local);
    }
    channel_release(first);
}

static bool is_current(const struct descriptor_scope *scope, int fd, const struct channel *known)
{
    struct link link;
    return known && (!known->link_hash || (read_link(scope->thread->tid, fd, &link) &&
                                           hash_link(&link) == known->link_hash));
}

void descriptor_look_up_all(struct descriptor_lookup *lookup, const struct descriptor_scope *scope)
{
    number_list open = {0};
    if (!procfs_descriptors(scope->thread->tid, &open))
        return;
    vec_push(&open, AT_FDCWD);
    CLEANUP(socket_table_deinit) struct socket_table sockets = network_sockets(scope->network);
    struct descriptor_table *before = descriptor_table_create(NULL);
    before->channels = scope->table->channels;
    scope->table->channels = (struct map){0};
    vec_for_each (fd, &open) {
        struct channel *known = descriptor_get(before, *fd);
        if (is_current(scope, *fd, known))
            descriptor_set(scope->table, *fd, channel_share(known));
        else
            enter(lookup, scope, *fd, &sockets);
    }
    descriptor_table_release(before);
    vec_deinit(&open);
}
