/*
 * Usage: self_served KIND FOLDER LIBRARY. Uses a file system or memory that depends on the program.
 *
 *   fuse      loads LIBRARY from a file system that another thread serves, and writes out of it
 *   tmpfs     loads and unloads a copy of LIBRARY on a new mount, and unmounts that
 *   userfault writes out a page that another thread fills on demand
 *
 * It exits with 77 if it may not set that up.
 */
#include "checkpoint.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define NEED(condition) ((condition) ? (void)0 : _exit(77))

static int server_fd;
static char *content;
static size_t content_size;

static void answer(uint64_t request, int error, const void *body, size_t size)
{
    struct fuse_out_header header = {sizeof header + size, -error, request};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)body, size}};
    CHECK(writev(server_fd, parts, 2) > 0 || errno == ENOENT);
}

static struct fuse_attr describe(uint64_t node)
{
    mode_t type = node == FUSE_ROOT_ID ? S_IFDIR : S_IFREG;
    return (struct fuse_attr){.ino = node, .size = content_size, .mode = type | 0755, .nlink = 1};
}

/* Every name is the library. Nothing is cached, so that each look at it needs this thread. */
static void *serve_files(void *unused __attribute__((unused)))
{
    static uint64_t message[FUSE_MIN_READ_BUFFER];
    const struct fuse_in_header *in = (void *)message;
    while (read(server_fd, message, sizeof message) > 0 || errno == EINTR || errno == ENOENT) {
        const struct fuse_read_in *wanted = (const void *)(in + 1);
        size_t left = wanted->offset < content_size ? content_size - wanted->offset : 0;
        struct fuse_init_out init = {.major = 7, .minor = 26, .max_write = 4096};
        struct fuse_entry_out entry = {.nodeid = 2, .attr = describe(2)};
        struct fuse_attr_out attributes = {.attr = describe(in->nodeid)};
        if (in->opcode == FUSE_INIT)
            answer(in->unique, 0, &init, sizeof init);
        else if (in->opcode == FUSE_LOOKUP)
            answer(in->unique, 0, &entry, sizeof entry);
        else if (in->opcode == FUSE_GETATTR)
            answer(in->unique, 0, &attributes, sizeof attributes);
        else if (in->opcode == FUSE_OPEN)
            answer(in->unique, 0, &(struct fuse_open_out){0}, sizeof(struct fuse_open_out));
        else if (in->opcode == FUSE_READ)
            answer(in->unique, 0, content + content_size - left,
                   left < wanted->size ? left : wanted->size);
        else if (in->opcode != FUSE_FORGET && in->opcode != FUSE_BATCH_FORGET)
            answer(in->unique, ENOSYS, NULL, 0);
    }
    return NULL;
}

static void *fill_pages(void *unused __attribute__((unused)))
{
    uintptr_t size = getpagesize();
    for (struct uffd_msg fault; read(server_fd, &fault, sizeof fault) > 0;)
        ioctl(server_fd, UFFDIO_COPY,
              &(struct uffdio_copy){fault.arg.pagefault.address & -size, (uintptr_t)content, size});
    return NULL;
}

static void start(void *(*server)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, server, NULL) == 0);
}

static void write_out_elf_name(const char *untouched)
{
    CHECK(untouched != MAP_FAILED && write(STDOUT_FILENO, untouched + 1, 3) == 3);
}

static void use_library(void)
{
    void *library = dlopen("./library.so", RTLD_NOW);
    CHECK(library);
    int (*twice)(int) = (int (*)(int))dlsym(library, "twice");
    for (int i = 0; i < 300; i++)
        CHECK(twice(i) == 2 * i);
    CHECK(dlclose(library) == 0);
}

static void use_own_mount(const char *folder, int is_fuse)
{
    char options[80];
    NEED(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    if (is_fuse) {
        server_fd = open("/dev/fuse", O_RDWR);
        snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0", server_fd);
        NEED(mount("own", folder, "fuse", 0, options) == 0);
        start(serve_files);
    } else {
        NEED(mount("own", folder, "tmpfs", 0, NULL) == 0);
    }
    CHECK(chdir(folder) == 0);
    int file = open("library.so", is_fuse ? O_RDONLY : O_RDWR | O_CREAT, 0755);
    CHECK(is_fuse || write(file, content, content_size) == (ssize_t)content_size);
    char *mapped = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file, 0);
    write_out_elf_name(mapped);
    CHECK(munmap(mapped, 1) == 0 && close(file) == 0);
    use_library();
    CHECK(chdir("/") == 0);
    /* Another process does it, as for an installer. It need not be traced. */
    if (!is_fuse)
        CHECK(setenv("FOLDER", folder, 1) == 0 && system("umount \"$FOLDER\"") == 0);
}

static void use_lazy_page(void)
{
    size_t size = getpagesize();
    char *lazy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_register range = {{(uintptr_t)lazy, size}, UFFDIO_REGISTER_MODE_MISSING};
    server_fd = syscall(SYS_userfaultfd, 0);
    NEED(ioctl(server_fd, UFFDIO_API, &(struct uffdio_api){UFFD_API}) == 0 &&
         ioctl(server_fd, UFFDIO_REGISTER, &range) == 0);
    start(fill_pages);
    write_out_elf_name(lazy);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    int library = open(argv[3], O_RDONLY);
    content_size = lseek(library, 0, SEEK_END);
    content = mmap(NULL, content_size, PROT_READ, MAP_PRIVATE, library, 0);
    if (strcmp(argv[1], "userfault") == 0)
        use_lazy_page();
    else
        use_own_mount(argv[2], strcmp(argv[1], "fuse") == 0);
    return 0;
}
