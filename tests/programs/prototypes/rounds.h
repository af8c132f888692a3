/*
 * Calls `one_round` often enough for every site to move into the process, with a mark after each.
 */
#pragma once

#include <stdlib.h>
#include <unistd.h>

static void one_round(void);

int main(int argc, char **argv)
{
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds; rounds--) {
        getppid();
        one_round();
    }
    getppid();
    return 0;
}
