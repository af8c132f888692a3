/*
 * Children are killed as they "clone" threads, or as a thread that is not the leader calls "exec".
 */
#include "hazard.h"

static void *do_nothing(void *unused)
{
    return unused;
}

static void *replace_image(void *unused)
{
    execl("/proc/self/exe", arguments[0], NEW_IMAGE, NULL);
    return unused;
}

static void run(void)
{
    void *(*work)(void *) = has_argument("exec") ? replace_image : do_nothing;
    for (int i = 0; i < 60; i++) {
        int ready[2];
        char byte;
        CHECK(pipe(ready) == 0);
        pid_t child = fork();
        if (child == 0) {
            close(ready[1]);
            for (;;)
                join_thread(start_thread(work));
        }
        close(ready[1]);
        CHECK(child > 0 && read(ready[0], &byte, 1) == 0);
        close(ready[0]);
        usleep(i * 40);
        kill(child, SIGKILL);
        CHECK(waitpid(child, NULL, 0) == child);
    }
    puts("all killed");
}
