/*
 * link_traffic serve, and link_traffic ADDRESS: a client sends UPLOAD bytes over TCP, and gets
 * DOWNLOAD bytes back.
 */
#include "checkpoint.h"

#include <netdb.h>
#include <stdbool.h>
#include <string.h>

enum {
    PIECE = 1000,
    UPLOAD = 3000 * PIECE,
    DOWNLOAD = 500 * PIECE,
};

static char data[PIECE];

static void send_all(int fd, int size)
{
    for (; size; size -= PIECE)
        CHECK(write(fd, data, PIECE) == PIECE);
}

static void receive_all(int fd, int size)
{
    for (ssize_t got; size; size -= (int)got)
        CHECK((got = read(fd, data, PIECE)) > 0);
}

static void serve(int listener, const struct addrinfo *place)
{
    CHECK(bind(listener, place->ai_addr, place->ai_addrlen) == 0 && listen(listener, 4) == 0);
    puts("ready");
    fflush(stdout);
    for (;;) {
        struct sockaddr_storage peer;
        int fd = accept(listener, (void *)&peer, &(socklen_t){sizeof peer});
        receive_all(fd, UPLOAD);
        send_all(fd, DOWNLOAD);
        close(fd);
        puts("done");
        fflush(stdout);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    bool serves = strcmp(argv[1], "serve") == 0;
    struct addrinfo *place, hints = {AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    CHECK(getaddrinfo(serves ? "::" : argv[1], "7000", &hints, &place) == 0);
    int fd = socket(place->ai_family, SOCK_STREAM, 0);
    if (serves)
        serve(fd, place);
    CHECK(connect(fd, place->ai_addr, place->ai_addrlen) == 0);
    send_all(fd, UPLOAD);
    receive_all(fd, DOWNLOAD);
    freeaddrinfo(place);
    return 0;
}
