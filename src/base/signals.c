#include "base/signals.h"

#include "base/fd.h"
#include "base/units.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct RkSignals {
    int fd;
    pid_t program;
    pid_t witness;
    int witness_line;
};

/* Answers, for each signal number that it is sent, whether it received that signal too. */
G_NORETURN static void be_witness(int line)
{
    /* Another name, so that a signal to every process called reckon is still passed on. */
    prctl(PR_SET_NAME, "signal-witness");
    for (int fd = 0; fd < line; fd++)
        close(fd);
    int number;
    while (read(line, &number, sizeof number) == sizeof number) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        /* timeout(1) and service managers signal the process first and its group just after. */
        struct timespec patience = {.tv_nsec = 10 * RK_NS_PER_MS};
        bool seen = sigtimedwait(&wanted, NULL, &patience) == number;
        send(line, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

static bool start_witness(RkSignals *signals)
{
    int line[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) != 0)
        return false;
    signals->witness_line = line[0];
    rk_autofd int witness_end = line[1];
    signals->witness = fork();
    if (signals->witness == 0)
        be_witness(witness_end);
    return signals->witness > 0;
}

RkSignals *rk_signals_new(pid_t program, GError **error)
{
    static const int relayed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(relayed); i++)
        sigaddset(&set, relayed[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);

    g_autoptr(RkSignals) signals = g_new(RkSignals, 1);
    *signals = (RkSignals){.program = program, .witness_line = -1};
    signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals->fd < 0 || (program && !start_witness(signals))) {
        g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM, "cannot watch for signals: %s",
                    g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&signals);
}

void rk_signals_free(RkSignals *signals)
{
    rk_close(&signals->fd);
    rk_close(&signals->witness_line);
    if (signals->witness > 0)
        waitpid(signals->witness, NULL, 0);
    g_free(signals);
}

int rk_signals_fd(const RkSignals *signals)
{
    return signals->fd;
}

static bool witness_saw(const RkSignals *signals, int number)
{
    bool seen = false;
    return send(signals->witness_line, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           read(signals->witness_line, &seen, sizeof seen) > 0 && seen;
}

void rk_signals_relay(RkSignals *signals)
{
    struct signalfd_siginfo info;
    if (read(signals->fd, &info, sizeof info) != sizeof info || !signals->program)
        return;
    int number = (int)info.ssi_signo;
    bool has_it = witness_saw(signals, number) && getpgid(signals->program) == getpgrp();
    if (has_it) {
        /* Our own copy of the group's signal, if it came second, is no new signal. */
        sigset_t same;
        sigemptyset(&same);
        sigaddset(&same, number);
        sigtimedwait(&same, NULL, &(struct timespec){0});
    } else if ((pid_t)info.ssi_pid != signals->program) {
        kill(signals->program, number);
    }
}
