#include "record/cpu/ptrace/syscall_repair.h"

#include "base/fd.h"
#include "base/units.h"
#include "record/process/descriptors.h"
#include "record/process/transfer.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* A wait that has been restarted. */
typedef struct {
    /* These three tell it from other calls, such as those of a signal handler. */
    int64_t number;
    uint64_t pc;
    uint64_t sp;
    int64_t deadline_ns; /* When its original timeout ends. */
    bool is_in_call;     /* Between the stops on its entry and on its exit. */
} Wait;

struct RkSyscallRepair {
    bool is_transfer;
    union {
        RkTransfer transfer;
        Wait wait;
    };
};

static bool is_never_restarted(int64_t number)
{
    return number == SYS_epoll_wait || number == SYS_epoll_pwait || number == SYS_epoll_pwait2 ||
           number == SYS_rt_sigtimedwait || number == SYS_semop || number == SYS_semtimedop ||
           number == SYS_io_getevents || number == SYS_io_uring_enter;
}

static bool is_write(int64_t number)
{
    return number == SYS_write || number == SYS_writev || number == SYS_sendto ||
           number == SYS_sendmsg || number == SYS_sendfile || number == SYS_pwritev2;
}

static bool is_read(int64_t number)
{
    return number == SYS_read || number == SYS_readv || number == SYS_recvfrom ||
           number == SYS_recvmsg || number == SYS_accept || number == SYS_accept4;
}

static bool get_socket_option(const RkTrackedThread *thread, uint64_t fd, int name, void *value,
                              socklen_t size)
{
    /* Only a socket: closing our copy of a file could flush it. */
    if (!rk_descriptor_is_socket(thread->tid, fd))
        return false;
    rk_autofd int process = (int)syscall(SYS_pidfd_open, thread->process->info->pid, 0);
    rk_autofd int copy = (int)syscall(SYS_pidfd_getfd, process, (int)fd, 0);
    return copy >= 0 && getsockopt(copy, SOL_SOCKET, name, value, &size) == 0;
}

/* The timeout of a call on a socket, or 0. With one, the kernel does not restart the call. */
static int64_t socket_timeout_ns(const RkTrackedThread *thread, int64_t number, uint64_t fd)
{
    struct timeval timeout = {0};
    if (is_read(number) || is_write(number))
        get_socket_option(thread, fd, is_read(number) ? SO_RCVTIMEO : SO_SNDTIMEO, &timeout,
                          sizeof timeout);
    timeout.tv_sec = MIN(timeout.tv_sec, INT32_MAX);
    return rk_timeval_ns(timeout);
}

/* If reckon were killed during a repair, the program would get a wrong count. So a program that we
 * started is killed with us. One that we attached to must not be, so we start no repair that could
 * block for long, and it gets its short count, which is at least true. */
static bool may_block_in_repair(const RkTasks *tasks)
{
    return tasks->options.is_held_child;
}

bool rk_syscall_needs_repair(const RkTasks *tasks, const RkTrackedThread *thread,
                             const RkTracedSyscall *call)
{
    uint64_t fd = call->arguments[0];
    return is_never_restarted(call->number) || socket_timeout_ns(thread, call->number, fd) ||
           (is_write(call->number) && may_block_in_repair(tasks) &&
            rk_descriptor_can_block(thread->tid, fd));
}

static bool is_plain_wait(pid_t tid, const RkTracedSyscall *call)
{
    switch (call->number) {
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_futex:
    case SYS_flock:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_accept:
    case SYS_accept4:
    case SYS_recvfrom:
    case SYS_recvmsg:
        return true;
    case SYS_read:
    case SYS_readv:
        return rk_descriptor_can_block(tid, call->arguments[0]);
    default:
        return is_never_restarted(call->number);
    }
}

bool rk_syscall_is_wait(pid_t tid, const RkTracedSyscall *call)
{
    return is_plain_wait(tid, call) || call->number == SYS_vfork || call->number == SYS_fsync ||
           call->number == SYS_fdatasync || rk_traced_syscall_was_interrupted(call);
}

static void end_repair(RkTrackedThread *thread)
{
    g_clear_pointer(&thread->stop.repair, g_free);
}

static int64_t read_timeout_ns(pid_t tid, uint64_t address)
{
    rk_autofd int memory = address ? rk_proc_open(tid, "mem") : -1;
    struct timespec timeout;
    if (memory < 0 || pread(memory, &timeout, sizeof timeout, (off_t)address) != sizeof timeout ||
        timeout.tv_sec > INT32_MAX)
        return 0;
    return rk_timespec_ns(timeout);
}

/* A wait's relative timeout, or 0. Sets `*result` to what the call returns when it times out. */
static int64_t timeout_of(const RkTrackedThread *thread, const RkTracedSyscall *call,
                          int64_t *result)
{
    pid_t tid = thread->tid;
    *result = 0;
    switch (call->number) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return MAX((int32_t)call->arguments[3], 0) * RK_NS_PER_MS;
    case SYS_epoll_pwait2:
        return read_timeout_ns(tid, call->arguments[3]);
    case SYS_io_getevents:
        return read_timeout_ns(tid, call->arguments[4]);
    case SYS_rt_sigtimedwait:
        *result = -EAGAIN;
        return read_timeout_ns(tid, call->arguments[2]);
    case SYS_semtimedop:
        *result = -EAGAIN;
        return read_timeout_ns(tid, call->arguments[3]);
    default:
        *result = -EAGAIN;
        return socket_timeout_ns(thread, call->number, call->arguments[0]);
    }
}

/* Whether a read returns as soon as there is any data. A terminal or socket can be told to wait for
 * more, and a stop would then make it return the part that it has. */
static bool returns_first_data(const RkTrackedThread *thread, const RkTracedSyscall *call)
{
    uint64_t fd = call->arguments[0];
    uint64_t flags = 0;
    if (call->number == SYS_recvfrom)
        flags = call->arguments[3];
    else if (call->number == SYS_recvmsg)
        flags = call->arguments[2];
    int least_bytes = 0;
    return rk_descriptor_is_pipe(thread->tid, fd) ||
           (!(flags & MSG_WAITALL) &&
            get_socket_option(thread, fd, SO_RCVLOWAT, &least_bytes, sizeof least_bytes) &&
            least_bytes == 1);
}

bool rk_syscall_survives_stop(const RkTrackedThread *thread, const RkTracedSyscall *call,
                              bool has_just_begun)
{
    if (!is_plain_wait(thread->tid, call) || call->number == SYS_io_uring_enter ||
        call->number == SYS_io_getevents)
        return false;
    if (is_read(call->number) && !returns_first_data(thread, call))
        return false;
    int64_t result;
    return has_just_begun || !timeout_of(thread, call, &result);
}

/* A restart begins the timeout anew. That does no harm to a thread that was running a moment ago.
 * But one that has slept could be woken late, or again and again, so we keep its deadline. */
static void restart_wait(RkTrackedThread *thread, const RkThreadRegisters *registers,
                         int64_t asleep_since_ns)
{
    RkTracedSyscall call = rk_arch_syscall(registers);
    int64_t timeout_result = 0;
    bool was_asleep = thread->stop.stays_attached || thread->stop.awaits_registers;
    bool keeps_deadline = was_asleep || thread->stop.repair;
    int64_t timeout_ns = keeps_deadline ? timeout_of(thread, &call, &timeout_result) : 0;
    if (was_asleep && !thread->stop.repair && timeout_ns) {
        thread->stop.repair = g_new0(RkSyscallRepair, 1);
        thread->stop.repair->wait = (Wait){.number = call.number,
                                           .pc = rk_arch_pc(registers),
                                           .sp = rk_arch_sp(registers),
                                           .deadline_ns = asleep_since_ns + timeout_ns};
    }

    if (thread->stop.repair && rk_syscall_repair_is_overdue(thread->stop.repair, rk_now_ns())) {
        RkThreadRegisters timed_out = *registers;
        rk_arch_set_syscall_result(&timed_out, timeout_result);
        rk_arch_set_registers(thread->tid, &timed_out);
        end_repair(thread);
    } else {
        rk_arch_restart_syscall(thread->tid, registers);
    }
}

static void follow_wait(RkTrackedThread *thread, const RkThreadRegisters *registers)
{
    Wait *wait = &thread->stop.repair->wait;
    RkTracedSyscall call = rk_arch_syscall(registers);
    wait->is_in_call = !wait->is_in_call;
    bool is_same_call = rk_arch_pc(registers) == wait->pc && rk_arch_sp(registers) == wait->sp &&
                        call.number == wait->number;
    if (!is_same_call || (!wait->is_in_call && call.result != -EINTR))
        end_repair(thread);
    else if (!wait->is_in_call) /* A call cannot be restarted from this stop, so ask for another. */
        ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
}

/* The thread has its registers back, and need no longer die with us. */
static void forget_transfer(RkTrackedThread *thread)
{
    ptrace(PTRACE_SETOPTIONS, thread->tid, NULL, PTRACE_O_TRACESYSGOOD);
    end_repair(thread);
}

static void begin_transfer(const RkTasks *tasks, RkTrackedThread *thread,
                           const RkThreadRegisters *registers)
{
    if (may_block_in_repair(tasks))
        ptrace(PTRACE_SETOPTIONS, thread->tid, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
    thread->stop.repair = g_new0(RkSyscallRepair, 1);
    thread->stop.repair->is_transfer = true;
    if (!rk_transfer_begin(&thread->stop.repair->transfer, thread->tid, registers))
        forget_transfer(thread);
}

/* A signal handler must find a transfer cut short, as it would without us. */
static bool runs_handler(const RkTrackedThread *thread, RkStopKind kind, int signal_number)
{
    return kind == RK_STOP_SIGNAL && rk_proc_handles_signal(thread->tid, signal_number);
}

void rk_syscall_repair_step(const RkTasks *tasks, RkTrackedThread *thread,
                            const RkThreadRegisters *registers, RkStopKind kind, int signal_number,
                            int64_t asleep_since_ns)
{
    RkSyscallRepair *repair = thread->stop.repair;
    RkTracedSyscall call = rk_arch_syscall(registers);
    if (repair && repair->is_transfer) {
        if (kind == RK_STOP_SYSCALL) {
            if (!rk_transfer_step(&repair->transfer, thread->tid, &call))
                forget_transfer(thread);
        } else if (kind == RK_STOP_FINAL || runs_handler(thread, kind, signal_number)) {
            rk_transfer_end(&repair->transfer, thread->tid);
            forget_transfer(thread);
        }
    } else if (kind == RK_STOP_SYSCALL) {
        if (repair)
            follow_wait(thread, registers);
    } else if (rk_traced_syscall_can_restart(&call)) {
        restart_wait(thread, registers, asleep_since_ns);
    } else if (!repair && kind != RK_STOP_FINAL && rk_arch_is_64_bit(registers) &&
               rk_transfer_was_cut_short(thread->tid, &call, may_block_in_repair(tasks)) &&
               !runs_handler(thread, kind, signal_number)) {
        begin_transfer(tasks, thread, registers);
    }
    if (kind == RK_STOP_FINAL)
        end_repair(thread);
}

bool rk_syscall_repair_is_overdue(const RkSyscallRepair *repair, int64_t now_ns)
{
    return !repair->is_transfer && now_ns >= repair->wait.deadline_ns;
}

bool rk_syscall_repair_has_changed_registers(const RkSyscallRepair *repair)
{
    return repair->is_transfer;
}
