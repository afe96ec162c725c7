/* Waits in one system call that has done a part of its work: `patient write|writev|sendmsg|recv`. A child
 * takes or gives the rest once the standard input ends. It then prints what it has got.
 *
 * `patient habits` has a pointer to free() and an error of the loader from before, and obeys lines. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { size = 3000000, first_part = 1000 };
static char bytes[size], copy[size];

static int keep_habits(void) {
    void (*volatile release)(void*) = free;
    (void)dlopen("/nowhere/lib.so", RTLD_NOW);
    for (char line[16]; puts("ready") > 0 && fflush(stdout) == 0 && read(0, line, sizeof line) > 0;) {
        void* volatile block = malloc(1234);
        release(block);
        if (release != free) abort();
    }
    puts(dlerror());
    return 0;
}

int main(int count, char** words) {
    const char* call = words[count - 1];
    if (strcmp(call, "habits") == 0) return keep_habits();
    const int receives = strcmp(call, "recv") == 0;
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    for (int at = 0; at < size; at++) bytes[at] = (char)(at % 251);
    if (fork() == 0) {
        close(ends[0]);
        if (receives) send(ends[1], bytes, first_part, 0);
        while (getchar() != EOF) continue;
        if (receives) return send(ends[1], bytes + first_part, size - first_part, 0) < 0;
        const long got = recv(ends[1], copy, size, MSG_WAITALL);
        return printf("got %ld %d\n", got, memcmp(bytes, copy, size)) < 0;
    }
    puts("ready");
    fflush(stdout);
    struct iovec parts[] = {{bytes, first_part}, {bytes + first_part, size - first_part}};
    const struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    const long done = receives                      ? recv(ends[0], copy, size, MSG_WAITALL)
                      : strcmp(call, "write") == 0  ? write(ends[0], bytes, size)
                      : strcmp(call, "writev") == 0 ? writev(ends[0], parts, 2)
                                                    : sendmsg(ends[0], &message, 0);
    if (receives) printf("got %ld %d\n", done, memcmp(bytes, copy, size));
    return done != size;
}
