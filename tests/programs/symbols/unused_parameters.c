/* clang's callers pass nothing for the first two, and with LTO the last moves up. */
static volatile int sink;

__attribute__((noinline)) int keep_last(int number, const char *name, int last)
{
    (void)number;
    (void)name;
    return sink = last;
}

int main(int count, char **arguments)
{
    (void)arguments;
    return keep_last(count + 76, "name", count + 4) != 5;
}
