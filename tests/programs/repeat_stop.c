/*
 * For LD_PRELOAD. Once the file named by REPEAT_STOP_AFTER exists, the next interrupt's stop is
 * reported to xtrace's engine twice. No kernel does that, so it breaks an invariant.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static pid_t repeated_tid;
static int repeated_status;
static bool has_repeated;

int waitid(idtype_t idtype, id_t id, siginfo_t *infop, int options)
{
    if (!repeated_tid)
        return NEXT(waitid)(idtype, id, infop, options);
    infop->si_pid = repeated_tid;
    infop->si_code = CLD_TRAPPED;
    infop->si_status = repeated_status >> 8;
    return 0;
}

pid_t waitpid(pid_t pid, int *stat_loc, int options)
{
    if (repeated_tid) {
        *stat_loc = repeated_status;
        repeated_tid = 0;
        return pid;
    }
    pid_t tid = NEXT(waitpid)(pid, stat_loc, options);
    const char *cue = getenv("REPEAT_STOP_AFTER");
    if (tid > 0 && stat_loc && *stat_loc >> 16 == PTRACE_EVENT_STOP && !has_repeated && cue &&
        access(cue, F_OK) == 0) {
        has_repeated = true;
        repeated_tid = tid;
        repeated_status = *stat_loc;
    }
    return tid;
}
