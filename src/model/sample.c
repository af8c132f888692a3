#include "model/sample.h"

static const struct {
    const char *key, *name;
} words[ACTIVITY_COUNT] = {
    [ACTIVITY_USER] = {"user_cpu", "user CPU"},
    [ACTIVITY_KERNEL] = {"kernel_cpu", "kernel CPU"},
    [ACTIVITY_PROBES] = {"xtrace", "xtrace's probes"},
    [ACTIVITY_UNSAMPLED_CPU] = {"unsampled_cpu", "CPU, not sampled"},
    [ACTIVITY_RUN_QUEUE] = {"run_queue", "waiting for a CPU"},
    [ACTIVITY_SLEEP] = {"sleep", "sleep"},
    [ACTIVITY_LOCK] = {"lock", "lock"},
    [ACTIVITY_DISK] = {"disk", "disk"},
    [ACTIVITY_NETWORK] = {"network", "network"},
    [ACTIVITY_PIPE] = {"pipe", "pipe"},
    [ACTIVITY_DEVICE] = {"device", "terminal or device"},
    [ACTIVITY_CHILD] = {"child", "child"},
    [ACTIVITY_THREAD] = {"thread", "another thread"},
    [ACTIVITY_STOPPED] = {"stopped", "stopped, by xtrace or a signal"},
    [ACTIVITY_OTHER_WAIT] = {"other_wait", "other wait"},
    [ACTIVITY_UNSEEN] = {"unseen", "off CPU, not sampled"},
};

const char *activity_name(enum activity activity)
{
    return words[activity].name;
}

const char *activity_key(enum activity activity)
{
    return words[activity].key;
}
