/* signalled [alternate]: relies on its own signals to cut system calls short, and on nothing else
 * doing so. With an argument, its handler runs on an alternate stack. */
#include "../common/work.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RUN_MS = 400,
    SIZE = 1 << 18,
};

static volatile sig_atomic_t handled;

static void handler(int number)
{
    (void)number;
    handled++;
}

static void arm_timer(long first_us, long interval_us)
{
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, interval_us}, {0, first_us}}, NULL) == 0);
}

/* The signal can arrive only during the wait, so each wait must end by exactly one. */
static void wait_for_signals(void)
{
    sigset_t blocked;
    sigset_t open;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGALRM);
    sigprocmask(SIG_BLOCK, &blocked, &open);
    int epoll = epoll_create1(0);
    for (int round = 1; clock_ms(CLOCK_THREAD_CPUTIME_ID) < RUN_MS && round < 3000; round++) {
        arm_timer(1 + round % 7 * 50, 0);
        SPIN(round % 5 * 2000L);
        CHECK(epoll_pwait(epoll, &(struct epoll_event){0}, 1, 30000, &open) == -1 &&
              errno == EINTR);
        CHECK(handled == round);
    }
    sigprocmask(SIG_SETMASK, &open, NULL);
}

static void receive(int fd)
{
    static unsigned char bytes[SIZE];
    unsigned char expected = 0;
    for (ssize_t count; (count = read(fd, bytes, 5000)) > 0;)
        for (ssize_t i = 0; i < count; i++)
            CHECK(bytes[i] == expected++);
    exit(0);
}

/* Each count that a write returns must be true, and short only after a signal. */
static void write_among_signals(void)
{
    static unsigned char bytes[SIZE + 256];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)i;
    int ends[2];
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        close(ends[1]);
        receive(ends[0]);
    }
    arm_timer(700, 700);
    size_t done = 0;
    for (double end = clock_ms(CLOCK_MONOTONIC) + RUN_MS; clock_ms(CLOCK_MONOTONIC) < end;) {
        int before = handled;
        ssize_t count = write(ends[1], bytes + done % 256, SIZE);
        CHECK((count > 0 || errno == EINTR) && (count == SIZE || handled != before));
        done += count > 0 ? (size_t)count : 0;
    }
    arm_timer(0, 0);
    close(ends[1]);
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

int main(int argc, char **argv)
{
    (void)argv;
    static char alternate[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
    struct sigaction action = {.sa_handler = handler, .sa_flags = argc > 1 ? SA_ONSTACK : 0};
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    wait_for_signals();
    write_among_signals();
    return 0;
}
