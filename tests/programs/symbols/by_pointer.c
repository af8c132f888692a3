/* Calls one function directly and through a pointer, 100 times each. */
#include <unistd.h>

__attribute__((noinline)) static int ask(int bias)
{
    return bias + (getppid() > 0);
}

static int (*volatile pointer)(int) = ask;

int main(void)
{
    int total = 0;
    for (int round = 0; round < 100; round++)
        total = ask(pointer(total));
    return total != 200;
}
