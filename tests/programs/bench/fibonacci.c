/* Usage: fibonacci N. For 33, it makes 11,405,773 calls, along 33 paths. */
#include "checkpoint.h"

TRACED long fibonacci(int n)
{
    return n < 2 ? 1 : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    printf("%ld\n", fibonacci(atoi(argv[1])));
    return 0;
}
