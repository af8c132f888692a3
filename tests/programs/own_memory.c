/*
 * Usage: own_memory WAY. Gets hot, uses its address space in a way that xtrace's mappings or
 * patches would upset, and works again. It makes 2 * HOT calls of getppid.
 */
#include "filters.h"

#include <alloca.h>
#include <fcntl.h>
#include <link.h>
#include <linux/capability.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>

enum {
    HOT = 300,
    SIZE = 16 << 20,
    PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS,
    WRITABLE = PROT_READ | PROT_WRITE,
};

static const char *way;

static int is(const char *name)
{
    return strcmp(way, name) == 0;
}

static void *work(void *unused __attribute__((unused)))
{
    for (int i = 0; i < HOT; i++)
        CHECK(getppid() > 0);
    return NULL;
}

/* The program has no code outside its files, so such memory is a tracer's. */
static int has_foreign_lock(void)
{
    FILE *mappings = fopen("/proc/self/smaps", "r");
    char line[1024];
    int is_foreign = 0;
    int found = 0;
    while (fgets(line, sizeof line, mappings)) {
        if (strchr("0123456789abcdef", *line))
            is_foreign = strstr(line, "xtrace") && strstr(line, "memfd");
        is_foreign |= strstr(line, " r-xp 00000000 00:00 0 ") && !strchr(line, '[');
        found |= is_foreign && strncmp(line, "VmFlags:", 8) == 0 && strstr(line, " lo");
    }
    fclose(mappings);
    return found;
}

static void lock_all(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2];
    CHECK(syscall(SYS_capget, &header, sets) == 0);
    sets[0].effective &= ~(1U << CAP_IPC_LOCK);
    CHECK(syscall(SYS_capset, &header, sets) == 0);
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){4 << 20, 4 << 20}) == 0);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    work(NULL);
    CHECK(!has_foreign_lock());
}

/* It locks everything while it still may, and then needs all that an ordinary user can lock. */
static void lock_all_early(void)
{
    CHECK(mlockall(MCL_CURRENT) == 0);
    work(NULL);
    CHECK(!has_foreign_lock());
}

enum {
    LIMIT = 32 << 20,
    STEP = 1 << 20,
};

static int take_step(char *reserved)
{
    if (is("limit-brk"))
        return sbrk(STEP) != (void *)-1;
    if (is("limit-mprotect"))
        return mprotect(reserved, STEP / 16, WRITABLE) == 0;
    if (!is("limit-shmat"))
        return mmap(NULL, STEP, WRITABLE, PRIVATE, -1, 0) != MAP_FAILED;
    int segment = shmget(IPC_PRIVATE, STEP, 0600);
    void *attached = shmat(segment, NULL, 0);
    CHECK(shmctl(segment, IPC_RMID, NULL) == 0);
    return attached != (void *)-1;
}

static void fill_to_limit(void)
{
    char *reserved = is("limit-mprotect") ? mmap(NULL, LIMIT, PROT_NONE, PRIVATE, -1, 0) : NULL;
    rlim_t limit = reserved ? LIMIT / 16 : LIMIT;
    CHECK(setrlimit(reserved ? RLIMIT_DATA : RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    int steps = 0;
    while (take_step(reserved ? reserved + steps * STEP / 16 : NULL))
        steps++;
    CHECK(errno == ENOMEM);
    work(NULL);
    printf("%d steps\n", steps);
}

static __attribute__((noinline)) void grow_stack_to_limit(void)
{
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){8 * STEP, 8 * STEP}) == 0);
    volatile char *deep = alloca(3 * STEP);
    deep[0] = 1;
    work(NULL);
}

/* Returns what is now at `place`, which the program knows to be free. */
static char *occupy(char *place, char *spare)
{
    if (is("mremap"))
        return mremap(spare, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, place);
    if (is("grow")) {
        CHECK(mmap(place, 1, WRITABLE, PRIVATE | MAP_FIXED, -1, 0) == place);
        return mremap(place, 1, SIZE, 0);
    }
    if (strncmp(way, "shmat", 5) == 0) {
        int segment = shmget(IPC_PRIVATE, SIZE, 0600);
        char *attached = shmat(segment, place, is("shmat") ? 0 : SHM_REMAP);
        CHECK(shmctl(segment, IPC_RMID, NULL) == 0);
        return attached;
    }
    int flag = is("fixed") || is("confined") ? MAP_FIXED
               : is("noreplace")             ? MAP_FIXED_NOREPLACE
                                             : 0;
    return mmap(place, SIZE, WRITABLE, PRIVATE | flag, -1, 0);
}

extern char __executable_start[];

static void take_place_below_image(void)
{
    char *place = __executable_start - SIZE;
    char *spare = mmap(NULL, SIZE, WRITABLE, PRIVATE, -1, 0);
    pthread_t other;
    CHECK(pthread_create(&other, NULL, work, NULL) == 0);
    CHECK(occupy(place, spare) == place);
    memset(place, 7, SIZE);
    CHECK(pthread_join(other, NULL) == 0);
    CHECK(place[0] == 7 && memcmp(place, place + 1, SIZE - 1) == 0);
}

static void find_hole_below_image(void)
{
    size_t page = getpagesize();
    unsigned char resident;
    for (char *at = __executable_start - (1 << 20); at < __executable_start; at += page)
        CHECK((is("mincore") ? mincore(at, page, &resident) : madvise(at, page, MADV_DONTFORK)) <
                  0 &&
              errno == ENOMEM);
    work(NULL);
}

static int use_mapping(char *start, size_t size, const char *rights)
{
    static unsigned char resident[1 << 16];
    if (is("listed-mlock"))
        return mlock2(start, size, MLOCK_ONFAULT) || munlock(start, size);
    if (is("listed-mincore"))
        return mincore(start, size, resident);
    if (is("listed-madvise"))
        return madvise(start, size, MADV_DONTDUMP);
    return mprotect(start, size,
                    (rights[0] == 'r' ? PROT_READ : 0) | (rights[1] == 'w' ? PROT_WRITE : 0) |
                        (rights[2] == 'x' ? PROT_EXEC : 0));
}

static void use_each_listed_mapping(void)
{
    static char text[1 << 16];
    FILE *mappings = fopen("/proc/self/maps", "r");
    CHECK(fread(text, 1, sizeof text - 1, mappings) > 0);
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
        void *start, *end;
        char rights[5];
        CHECK(sscanf(line, "%p-%p %4s", &start, &end, rights) == 3);
        CHECK(strstr(line, "[v") ||
              use_mapping(start, (size_t)((char *)end - (char *)start), rights) == 0);
    }
    work(NULL);
}

/* Anyone who opened the file would break the lease, and this would die of SIGIO. */
static void map_leased_file(void)
{
    int file = open("leased", O_RDWR | O_CREAT, 0600);
    CHECK(ftruncate(file, 1) == 0);
    if (fcntl(file, F_SETLEASE, F_WRLCK) != 0)
        exit(77);
    CHECK(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0) != MAP_FAILED);
    work(NULL);
    CHECK(fcntl(file, F_GETLEASE) == F_WRLCK);
}

struct text {
    char *start;
    size_t size;
};

static int find_text(struct dl_phdr_info *library, size_t size __attribute__((unused)),
                     void *result)
{
    size_t page = getpagesize();
    for (int i = 0; strstr(library->dlpi_name, "libm.so") && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            *(struct text *)result =
                (struct text){(char *)library->dlpi_addr + (segment->p_vaddr & -page),
                              (segment->p_vaddr % page + segment->p_memsz + page - 1) & -page};
    }
    return 0;
}

static void use_libm(void)
{
    double cbrt(double);
    for (volatile int i = 0; i < HOT; i++)
        CHECK((int)(cbrt(i * i * i) + 0.5) == i);
}

/* It is libm's code that moves, so that the mover stays where it is. */
static void replace_code(void)
{
    struct text text = {0};
    dl_iterate_phdr(find_text, &text);
    use_libm();
    char *copy = memcpy(mmap(NULL, text.size, WRITABLE, PRIVATE, -1, 0), text.start, text.size);
    if (strncmp(way, "code-shared", 11) == 0) {
        int file = memfd_create("copy", 0);
        CHECK(write(file, copy, text.size) == (ssize_t)text.size);
        int moves = is("code-shared-moved");
        copy = mmap(moves ? NULL : text.start, text.size, PROT_READ | PROT_EXEC,
                    MAP_SHARED | (moves ? 0 : MAP_FIXED), file, 0);
        CHECK((moves ? mremap(copy, text.size, text.size, MREMAP_MAYMOVE | MREMAP_FIXED, text.start)
                     : copy) == text.start);
    } else if (is("code-moved")) {
        CHECK(mprotect(copy, text.size, PROT_READ | PROT_EXEC) == 0);
        CHECK(mremap(copy, text.size, text.size, MREMAP_MAYMOVE | MREMAP_FIXED, text.start) ==
              text.start);
    } else {
        int rights = is("code-writable") ? WRITABLE | PROT_EXEC : WRITABLE;
        CHECK(munmap(text.start, text.size) == 0);
        CHECK(mmap(text.start, text.size, rights, PRIVATE | MAP_FIXED, -1, 0) == text.start);
        memcpy(text.start, copy, text.size);
        CHECK(is("code-writable") || mprotect(text.start, text.size, PROT_READ | PROT_EXEC) == 0);
    }
    __builtin___clear_cache(text.start, text.start + text.size);
    use_libm();
    checkpoint("replaced");
    use_libm();
    work(NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    way = argv[1];
    checkpoint("ready");
    work(NULL);
    if (is("confined"))
        answer_unknown_syscalls(SECCOMP_RET_KILL_PROCESS);
    if (strncmp(way, "listed", 6) == 0) {
        use_each_listed_mapping();
    } else if (is("leased")) {
        map_leased_file();
    } else if (is("mlockall")) {
        lock_all();
    } else if (is("mlockall-early")) {
        lock_all_early();
    } else if (is("limit-stack")) {
        grow_stack_to_limit();
    } else if (strncmp(way, "limit", 5) == 0) {
        fill_to_limit();
    } else if (strncmp(way, "code", 4) == 0) {
        replace_code();
    } else if (is("mincore") || is("madvise")) {
        find_hole_below_image();
    } else {
        take_place_below_image();
    }
    return 0;
}
