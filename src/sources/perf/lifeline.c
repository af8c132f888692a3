#include "sources/perf/lifeline.h"

#include "sources/perf/perf_ring.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct lifeline {
    struct perf_spread spread;
    struct perf_ring ring; /* an event without one hangs up at once */
    int epoll;
    size_t ended;
};

struct lifeline *lifeline_create(struct perf_scope *scope, struct error *error)
{
    struct perf_event_attr idle = perf_software_event(PERF_COUNT_SW_DUMMY);
    idle.disabled = true;
    struct perf_spread spread = {0};
    struct perf_ring ring;
    if (!perf_spread_open(&spread, scope, &idle, ONE_PROCESSOR, "kernel events", error) ||
        !perf_ring_init(&ring, 0, (size_t)getpagesize(), error)) {
        perf_spread_close(&spread);
        return NULL;
    }
    struct lifeline *lifeline = NEW(struct lifeline);
    *lifeline = (struct lifeline){spread, ring, epoll_create1(EPOLL_CLOEXEC)};
    vec_for_each (descriptor, &spread.descriptors) {
        if (ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, ring.fd) != 0 ||
            epoll_ctl(lifeline->epoll, EPOLL_CTL_ADD, descriptor->fd,
                      &(struct epoll_event){EPOLLONESHOT}) != 0) {
            error_set_errno(error, "cannot wait for the end of thread %d", descriptor->tid);
            lifeline_destroy(lifeline);
            return NULL;
        }
    }
    return lifeline;
}

void lifeline_destroy(struct lifeline *lifeline)
{
    if (!lifeline)
        return;
    close(lifeline->epoll);
    perf_spread_close(&lifeline->spread);
    perf_ring_deinit(&lifeline->ring);
    free(lifeline);
}

int lifeline_fd(const struct lifeline *lifeline)
{
    return lifeline->epoll;
}

bool lifeline_has_ended(struct lifeline *lifeline)
{
    for (struct epoll_event hangup; epoll_wait(lifeline->epoll, &hangup, 1, 0) > 0;)
        lifeline->ended++;
    return lifeline->ended == lifeline->spread.descriptors.count;
}

static void tell_if_running(pid_t pid, struct sink *notices)
{
    if (procfs_is_running(pid))
        sink_notice(notices,
                    "process %d ran a setuid program, and the kernel hides its events from "
                    "then on; start that program as root",
                    pid);
}

void lifeline_tell_survivors(const struct perf_scope *scope, struct sink *notices)
{
    vec_for_each (pid, &scope->pids)
        tell_if_running(*pid, notices);
    if (scope->command)
        tell_if_running(scope->command, notices);
}
