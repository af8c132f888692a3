/* Prints the return addresses of each thread that is named, a line each, as libunwind finds them.
 */
#include "../checkpoint.h"

#include <libunwind-ptrace.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static void print_stack(pid_t tid)
{
    CHECK(ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0);
    CHECK(ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0);
    CHECK(waitpid(tid, NULL, __WALL) == tid);
    unw_cursor_t cursor;
    CHECK(unw_init_remote(&cursor, unw_create_addr_space(&_UPT_accessors, 0), _UPT_create(tid)) ==
          0);
    for (unw_word_t pc; unw_step(&cursor) > 0 && unw_get_reg(&cursor, UNW_REG_IP, &pc) == 0;)
        printf("%#lx ", (unsigned long)pc);
    putchar('\n');
    CHECK(ptrace(PTRACE_DETACH, tid, NULL, NULL) == 0);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        print_stack((pid_t)strtol(argv[i], NULL, 10));
    return 0;
}
