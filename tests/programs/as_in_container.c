/* Runs a command under a seccomp filter that fails unknown syscalls, as a container's does. */
#include "filters.h"

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    answer_unknown_syscalls(SECCOMP_RET_ERRNO | EPERM);
    CHECK(execvp(argv[1], argv + 1) == 0);
}
