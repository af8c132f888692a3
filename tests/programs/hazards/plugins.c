/*
 * Loads and unloads two libraries, which take turns at one address. They are found through this
 * program's $ORIGIN, which dlopen learns from its return address.
 */
#include "hazard.h"

#include <dlfcn.h>

static int use(const char *name)
{
    void *library = dlopen(name, RTLD_NOW);
    CHECK(library);
    int (*work)(void (*)(void)) = dlsym(library, "plugin_work");
    int sum = 0;
    for (int i = 0; i < HOT; i++)
        sum += work(tick);
    CHECK(dlclose(library) == 0);
    return sum;
}

static void run(void)
{
    for (int turn = 0; turn < 2; turn++) {
        printf("%d\n", use("libfirst.so"));
        printf("%d\n", use("libsecond.so"));
    }
}
