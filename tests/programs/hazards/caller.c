/* Functions that look at who called them: dlsym(RTLD_NEXT), backtrace, the return address. */
#include "hazard.h"

#include <dlfcn.h>
#include <execinfo.h>

extern char __executable_start[], etext[];

TRACED bool is_called_from_this_program(void)
{
    char *caller = __builtin_return_address(0);
    return caller >= __executable_start && caller < etext;
}

TRACED int count_frames(void)
{
    void *frames[32];
    int count = backtrace(frames, 32);
    Dl_info found;
    for (int i = 0; i < count; i++)
        CHECK(dladdr(frames[i], &found));
    return count;
}

static void run(void)
{
    int frames = 0;
    for (int i = 0; i < HOT / 2; i++) {
        CHECK(is_called_from_this_program());
        CHECK(dlsym(RTLD_NEXT, "puts") == dlsym(RTLD_DEFAULT, "puts"));
        frames += count_frames();
        tick_times(2);
    }
    printf("%d frames\n", frames);
}
