/* Library calls of each form that a recording keeps undecoded, at addresses that never change. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int count, char **words)
{
    char *page = mmap((void *)0x20000000, 4096, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    char *volatile end = page + 4096;
    volatile long sum = 0;
    memset(page, 'a', 4096);
    page[300] = '\0';
    for (int i = 0; i < 150; i++) {
        page[i] = (char)('0' + i % 70);
        sum += (long)strlen(page + 2 * i);
        sum += memcmp(page + i, page + 1, (size_t)i) != 0;
        sum += strncmp(end - 3, page, 3) != 0; /* has no terminator */
        sum += strchr(page + i, i) != NULL;
        sum += strtol("-12 left", NULL, 10) + abs(-i);
        sum += getcwd(page + 1000, i % 2 ? 1 : 1000) != NULL;
        sum += readlink("/no such file", page + 2000, 100) + readlink("link", page + 2000, 100);
        strcpy(page + 3000, page + 2 * i);
    }
    if (count > 1)
        sum += system(words[1]);
    return 0;
}
