/* transfers KIND: makes large transfers that are never short when it runs alone, and checks that.
 */
#include "work.h"

#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIZE = 8 << 20,
    ROUNDS = 40,
};

static unsigned char buffer[SIZE];
static unsigned char pattern[SIZE];

NOINLINE static void read_zeros(void)
{
    int fd = open("/dev/zero", O_RDONLY);
    while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < 600) {
        buffer[SIZE - 1] = 1;
        CHECK(read(fd, buffer, SIZE) == SIZE && buffer[SIZE - 1] == 0);
    }
}

static void receive(int fd, int is_socket)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (is_socket)
            CHECK(recv(fd, buffer, SIZE, MSG_WAITALL) == SIZE);
        for (ssize_t done = 0, count; !is_socket && done < SIZE; done += count)
            CHECK((count = read(fd, buffer + done, (size_t)(SIZE - done))) > 0);
        CHECK(memcmp(buffer, pattern, SIZE) == 0);
    }
    exit(0);
}

static void send_all(int is_socket)
{
    int fds[2];
    for (unsigned i = 0; i < SIZE; i++)
        pattern[i] = (unsigned char)(i * 2654435761U >> 24);
    CHECK((is_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, fds) : pipe(fds)) == 0);
    if (fork() == 0) {
        close(fds[1]);
        receive(fds[0], is_socket);
    }
    close(fds[0]);
    struct iovec pieces[] = {
        {pattern, 1000}, {pattern + 1000, SIZE / 2}, {pattern + 1000 + SIZE / 2, SIZE / 2 - 1000}};
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 3};
    for (int round = 0; round < ROUNDS; round += 2) {
        CHECK((is_socket ? send(fds[1], pattern, SIZE, 0) : write(fds[1], pattern, SIZE)) == SIZE);
        CHECK((is_socket ? sendmsg(fds[1], &message, 0) : writev(fds[1], pieces, 3)) == SIZE);
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "zeros") == 0)
        read_zeros();
    else if (strcmp(argv[1], "random") == 0)
        for (int round = 0; round < 8; round++)
            CHECK(getrandom(buffer, SIZE, 0) == SIZE);
    else
        send_all(strcmp(argv[1], "socket") == 0);
    printf("%f\n", clock_ms(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
