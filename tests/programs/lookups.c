/* Looks up keys, writes and opens files, each a known number of times with each value. */
#include "checkpoint.h"

#include <fcntl.h>
#include <string.h>

enum {
    ROUNDS = 500
};

TRACED int look_up(const char *key, int size)
{
    return key[0] == 'u' ? size : -1;
}

int main(void)
{
    static const char data[4096];
    int null = open("/dev/null", O_WRONLY);
    for (int round = 0; round < ROUNDS; round++) {
        look_up(round % 5 ? "session:1" : "user:a-key-much-longer-than-the-32-bytes-shown", round);
        CHECK(write(null, data, round % 10 ? 1 : sizeof data) > 0);
    }
    CHECK(open("/no/such.conf", O_RDONLY | O_NOFOLLOW) < 0);
    return 0;
}
