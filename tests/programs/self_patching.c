/*
 * Usage: self_patching pwrite|write|writev|kept. Replaces one of its functions through
 * /proc/self/mem, which with "kept" it has had open from the start.
 */
#include "checkpoint.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/uio.h>

#ifdef __aarch64__
static const uint32_t new_code[] = {0x52800040, 0xd65f03c0}; /* mov w0, #2; ret */
#else
static const uint8_t new_code[] = {0x31, 0xc0, 0xb0, 0x02, 0x90, 0xc3}; /* xor; mov $2; nop; ret */
#endif

TRACED __attribute__((aligned(16))) int answer(void)
{
    return 1;
}

static void expect(int wanted)
{
    for (int i = 0; i < 300; i++)
        CHECK(answer() == wanted);
}

static ssize_t put(const char *way, int fd, off_t place)
{
    if (strncmp(way, "write", 5) != 0)
        return pwrite(fd, new_code, sizeof new_code, place);
    CHECK(lseek(fd, place, SEEK_SET) == place);
    return way[5] ? writev(fd, &(struct iovec){(void *)new_code, sizeof new_code}, 1)
                  : write(fd, new_code, sizeof new_code);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    int memory = strcmp(argv[1], "kept") == 0 ? open("/proc/self/mem", O_RDWR) : -1;
    checkpoint("ready");
    expect(1);
    /* So that these calls no longer take stops. */
    for (int i = 0; i < 3; i++) {
        int fd = open("/dev/null", O_WRONLY);
        CHECK(put(argv[1], fd, 0) == sizeof new_code && close(fd) == 0);
    }
    memory = memory < 0 ? open("/proc/self/mem", O_RDWR) : memory;
    CHECK(put(argv[1], memory, (off_t)(uintptr_t)answer) == sizeof new_code);
    expect(2);
    checkpoint("patched");
    expect(2);
    return 0;
}
