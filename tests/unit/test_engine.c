#include "unit.h"

#include "sources/ptrace/crash.h"
#include "sources/ptrace/engine.h"

#include <sys/wait.h>
#include <unistd.h>

/* It ends when the returned descriptor is closed. */
static int start_idler(pid_t *pid)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    *pid = fork();
    assert_true(*pid >= 0);
    if (*pid == 0) {
        char byte;
        close(ends[1]);
        _exit((int)read(ends[0], &byte, 1));
    }
    close(ends[0]);
    return ends[1];
}

/* On an overloaded machine every deadline is past, and the waker may be the keyboard. */
TEST(a_past_deadline_does_not_hide_a_ready_waker)
{
    pid_t idler;
    int leash = start_idler(&idler);
    struct error error;
    struct engine *engine = engine_create(&(struct engine_config){.sink = &crash_silent_sink});
    if (!engine_attach(engine, idler, &error))
        fail_msg("%s", error.message);

    struct pollfd never = {.fd = leash, .events = POLLIN}, ready = {.fd = leash, .events = POLLOUT};
    assert_int_equal(engine_run(engine, 0, &never, 1), ENGINE_DEADLINE);
    assert_int_equal(engine_run(engine, 0, &ready, 1), ENGINE_WOKEN);
    assert_int_equal(ready.revents, POLLOUT);

    engine_destroy(engine);
    close(leash);
    assert_int_equal(waitpid(idler, NULL, 0), idler);
}

RUN_TESTS(cmocka_unit_test(a_past_deadline_does_not_hide_a_ready_waker))
