/* transfers KIND: makes large transfers that are never short when it runs alone, and checks that.
 */
#include "../common/work.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef ROUNDS
#define ROUNDS 40
#endif

enum {
    SIZE = 8 << 20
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
        struct iovec pieces[] = {{buffer, 1000}, {buffer + 1000, SIZE - 1000}};
        struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 2};
        if (is_socket)
            CHECK((round % 2 ? recv(fd, buffer, SIZE, MSG_WAITALL)
                             : recvmsg(fd, &message, MSG_WAITALL)) == SIZE);
        for (ssize_t done = 0, count; !is_socket && done < SIZE; done += count)
            CHECK((count = read(fd, buffer + done, (size_t)(SIZE - done))) > 0);
        CHECK(memcmp(buffer, pattern, SIZE) == 0);
    }
    exit(0);
}

static int connect_receiver(int is_socket)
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
    return fds[1];
}

static void await_receiver(void)
{
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

/* A call that is asked for more than there is must return with that, and not wait. */
static void send_from_kernel(void)
{
    enum {
        PIPE_SIZE = 1 << 20
    };
    int file = memfd_create("pattern", 0);
    int out = connect_receiver(1);
    int ends[2];
    CHECK(write(file, pattern, SIZE) == SIZE && pipe(ends) == 0);
    CHECK(fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE) == PIPE_SIZE);
    for (int round = 0; round < ROUNDS; round += 2) {
        off_t offset = 0;
        CHECK(sendfile(out, file, &offset, SIZE + (size_t)round) == SIZE && offset == SIZE);
        for (offset = 0; offset < SIZE;) {
            CHECK(sendfile(ends[1], file, &offset, SIZE) == PIPE_SIZE);
            CHECK(splice(ends[0], NULL, out, NULL, SIZE, 0) == PIPE_SIZE);
        }
        int copy = memfd_create("copy", 0);
        CHECK(copy_file_range(file, &(off_t){0}, copy, NULL, SIZE, 0) == SIZE);
        CHECK(sendfile(copy, file, &(off_t){0}, SIZE) == SIZE && close(copy) == 0);
    }
    await_receiver();
}

static void send_all(int is_socket)
{
    int out = connect_receiver(is_socket);
    struct iovec pieces[] = {
        {pattern, 1000}, {pattern + 1000, SIZE / 2}, {pattern + 1000 + SIZE / 2, SIZE / 2 - 1000}};
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 3};
    for (int round = 0; round < ROUNDS; round += 2) {
        CHECK((is_socket   ? send(out, pattern, SIZE, 0)
               : round % 4 ? write(out, pattern, SIZE)
                           : pwritev2(out, pieces, 3, -1, 0)) == SIZE);
        CHECK((is_socket ? sendmsg(out, &message, 0) : writev(out, pieces, 3)) == SIZE);
    }
    await_receiver();
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "zeros") == 0)
        read_zeros();
    else if (strcmp(argv[1], "random") == 0)
        for (int round = 0; round < 1 + ROUNDS / 6; round++)
            CHECK(getrandom(buffer, SIZE, 0) == SIZE);
    else if (strcmp(argv[1], "files") == 0)
        send_from_kernel();
    else
        send_all(strcmp(argv[1], "socket") == 0);
    printf("%f\n", clock_ms(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
