/* Overwrites its own writable shared mappings, as a wild pointer might. It made none itself. */
#include "hazard.h"

static void run(void)
{
    tick_times(HOT);
    int scribbled = 0;
    char line[512], permissions[5];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        void *start, *end;
        CHECK(sscanf(line, "%p-%p %4s", &start, &end, permissions) == 3);
        if (strcmp(permissions, "rw-s") == 0) {
            memset(start, atoi(arguments[1]), (char *)end - (char *)start);
            scribbled++;
        }
    }
    fclose(maps);
    printf("%d scribbled\n", scribbled);
}
