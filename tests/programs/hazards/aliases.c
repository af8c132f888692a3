/* IFUNCs, names that share an address, two versions of one name, and tail calls. */
#include "hazard.h"

void *old_memcpy(void *to, const void *from, size_t size);
#ifdef __aarch64__
__asm__(".symver old_memcpy, memcpy@GLIBC_2.17");
#else
__asm__(".symver old_memcpy, memcpy@GLIBC_2.2.5");
#endif

TRACED int chosen(int value)
{
    return value + 1;
}

static int (*resolve(void))(int)
{
    return chosen;
}

int indirect(int value) __attribute__((ifunc("resolve")));

TRACED size_t tail_calls_libc(const char *text)
{
    return strspn(text, "ab");
}

TRACED size_t tail_calls_function(const char *text)
{
    return tail_calls_libc(text + 1);
}

static void run(void)
{
    char text[8] = "";
    size_t sum = 0;
    for (int i = 0; i < HOT; i++) {
        memcpy(text, "aba", 4);
        old_memcpy(text + 3, "bc", 3);
        memmove(text + 1, text, 6);
        sum += tail_calls_function(text) + indirect(i);
        sum += strchr(text, 'c') == index(text, 'c');
        tick();
    }
    printf("%s %zu\n", text, sum);
}
