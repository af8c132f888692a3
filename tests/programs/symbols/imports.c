/* Calls imported functions in every way that a compiler may, ROUNDS times each. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ROUNDS = 300
};

static char text[64] = "some text";
static char copy[64];
static volatile size_t sink;
static void *volatile taken;

__attribute__((noinline)) static size_t by_tail_call(const char *string)
{
    return strspn(string, "some");
}

/* Big enough for a jump table, whose jump must not be taken for a call. */
__attribute__((noinline)) static long by_switch(int choice)
{
    switch (choice % 6) {
    case 0:
        return labs(choice) + 1;
    case 1:
        return labs(choice) * 3;
    case 2:
        return labs(choice) - 7;
    case 3:
        return labs(choice) ^ 5;
    case 4:
        return labs(choice) << 2;
    default:
        return labs(choice) | 9;
    }
}

int main(void)
{
    /* A function whose address is taken gets another kind of PLT stub, or a canonical one. */
    taken = (void *)strncmp;
    for (int round = 0; round < ROUNDS; round++) {
        sink += strlen(text);
        sink += (size_t)strncmp(text, copy, 4);
        /* These two are IFUNCs, and may resolve to one address. */
        memcpy(copy, text, sizeof text);
        memmove(copy, text, sizeof text);
        memmove(copy + 1, copy, 8);
        sink += by_tail_call(text);
        sink += (size_t)by_switch(round);
    }
    return 0;
}
