/* A connection over loopback, for programs that end with status 90 if a call fails. */
#pragma once

#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

static void check(int holds, const char* what) {
    if (holds) return;
    perror(what);
    _exit(90);
}

static void connect_ends(int ends[2]) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr* any = (struct sockaddr*)&address;
    const int server = socket(AF_INET, SOCK_STREAM, 0);
    socklen_t size = sizeof address;
    check(!bind(server, any, size) && !listen(server, 1) && !getsockname(server, any, &size), "listen");
    check(connect(ends[0] = socket(AF_INET, SOCK_STREAM, 0), any, size) == 0, "connect");
    ends[1] = accept(server, NULL, NULL);
}
