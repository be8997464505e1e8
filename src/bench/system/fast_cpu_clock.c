#include "bench/system/fast_cpu_clock.h"

#include "base/units.h"
#include "record/trace/seccomp.h"

#include <math.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>

struct RkFastCpuClock {
    unsigned factor;
    GHashTable *calls; /* From the id of a thread that is in one of the calls to its Reading. */
};

/* Where a call has its times. Each is two words: seconds, and parts of a second. */
typedef struct {
    uint64_t address;
    unsigned count;
    int64_t parts;
} Reading;

static bool install_filter(void)
{
    struct sock_filter code[RK_SECCOMP_PROLOGUE_LENGTH + 11];
    struct sock_filter *at = rk_seccomp_write_prologue(code);
    *at++ = SKIP(BPF_JEQ, SYS_setitimer, 0, 2);
    *at++ = LOAD_WORD(offsetof(struct seccomp_data, args));
    *at++ = SKIP(BPF_JEQ, ITIMER_REAL, 7, 6);
    *at++ = SKIP(BPF_JEQ, SYS_getrusage, 5, 0);
    *at++ = SKIP(BPF_JEQ, SYS_clock_gettime, 0, 5);
    *at++ = LOAD_WORD(offsetof(struct seccomp_data, args));
    *at++ = SKIP(BPF_JEQ, CLOCK_PROCESS_CPUTIME_ID, 2, 0);
    *at++ = SKIP(BPF_JEQ, CLOCK_THREAD_CPUTIME_ID, 1, 0);
    /* The clock of a process or thread that is named by its id is negative. */
    *at++ = SKIP(BPF_JGT, INT32_MAX, 0, 1);
    *at++ = RETURN(SECCOMP_RET_TRACE);
    *at++ = RETURN(SECCOMP_RET_ALLOW);
    return rk_seccomp_install(code, (size_t)(at - code));
}

static void multiply(pid_t tid, const Reading *reading, double factor)
{
    int64_t times[2][2];
    struct iovec own = {.iov_base = times, .iov_len = reading->count * sizeof *times};
    struct iovec theirs = {.iov_base = GSIZE_TO_POINTER(reading->address), .iov_len = own.iov_len};
    if (process_vm_readv(tid, &own, 1, &theirs, 1, 0) != (ssize_t)own.iov_len)
        return;
    for (unsigned i = 0; i < reading->count; i++) {
        double parts = (double)times[i][0] * (double)reading->parts + (double)times[i][1];
        /* Rounded up, since 0 would turn a timer off. */
        int64_t scaled = llround(ceil(parts * factor));
        times[i][0] = scaled / reading->parts;
        times[i][1] = scaled % reading->parts;
    }
    process_vm_writev(tid, &own, 1, &theirs, 1, 0);
}

static bool on_stop(void *data, const RkTraceStop *stop)
{
    const RkFastCpuClock *clock = data;
    void *key = GINT_TO_POINTER(stop->tid);
    struct __ptrace_syscall_info info;
    if ((stop->kind != RK_AT_CALL && stop->kind != RK_AT_STEP) ||
        ptrace(PTRACE_GET_SYSCALL_INFO, stop->tid, sizeof info, &info) <= 0)
        return false;
    if (stop->kind == RK_AT_CALL) {
        Reading reading = {.address = info.seccomp.args[1], .count = 1, .parts = RK_NS_PER_S};
        if (info.seccomp.nr != SYS_clock_gettime)
            reading = (Reading){.address = reading.address, .count = 2, .parts = G_USEC_PER_SEC};
        if (info.seccomp.nr == SYS_setitimer) {
            multiply(stop->tid, &reading, 1.0 / clock->factor);
            return false;
        }
        g_hash_table_insert(clock->calls, key, g_memdup2(&reading, sizeof reading));
        return true;
    }
    const Reading *reading = g_hash_table_lookup(clock->calls, key);
    if (reading && info.op == PTRACE_SYSCALL_INFO_EXIT && !info.exit.is_error)
        multiply(stop->tid, reading, clock->factor);
    g_hash_table_remove(clock->calls, key);
    return false;
}

static bool allow(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const RkTraceEvent *event)
{
    return true;
}

RkFastCpuClock *rk_fast_cpu_clock_new(RkJob *job, unsigned factor)
{
    RkFastCpuClock *clock = g_new(RkFastCpuClock, 1);
    *clock = (RkFastCpuClock){.factor = factor,
                              .calls = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    job->observer = (RkTraceObserver){.on_event = allow, .on_stop = on_stop, .data = clock};
    job->install_filter = install_filter;
    return clock;
}

void rk_fast_cpu_clock_free(RkFastCpuClock *clock)
{
    g_hash_table_unref(clock->calls);
    g_free(clock);
}
