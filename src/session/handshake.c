#include "session/handshake.h"

#include "base/descriptors.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static void send_pid(int link)
{
    pid_t self = getpid();
    send(link, &self, sizeof self, MSG_NOSIGNAL);
}

static bool receive_pid(int link, pid_t *pid)
{
    return TEMP_FAILURE_RETRY(recv(link, pid, sizeof *pid, MSG_WAITALL)) == sizeof *pid;
}

bool handshake_await_engine(int link)
{
    pid_t engine;
    if (!receive_pid(link, &engine))
        return false;
    /* Yama lets a process trace only its descendants. Without Yama this fails, harmlessly. */
    prctl(PR_SET_PTRACER, engine);
    send_pid(link);
    return receive_pid(link, &engine);
}

bool handshake_greet_command(int link, pid_t *command, struct error *error)
{
    send_pid(link);
    return receive_pid(link, command) || fail(error, "%s", "");
}

void handshake_release_command(int link)
{
    descriptors_close_inherited();
    send_pid(link);
    close(link);
}
