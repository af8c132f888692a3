/* A server on a unix socket that answers each client a second late. */
#include "checkpoint.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

TRACED void check_quota(void)
{
    CHECK(sleep(1) == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, argv[1], sizeof address.sun_path - 1);
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
    CHECK(listen(listener, 8) == 0);
    checkpoint("ready");
    for (;;) {
        int client = accept(listener, NULL, NULL);
        check_quota();
        send(client, "hello\n", 6, MSG_NOSIGNAL);
        close(client);
    }
}
