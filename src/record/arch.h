/* What a processor must supply to the recorders that watch a program from outside, in
 * record/arch/PROCESSOR/. The unwinder, the symboliser and the agents each have their own arch.h.
 *
 * defs.h defines:
 *
 *   RkThreadRegisters            the registers of a thread that ptrace has stopped; code outside
 *                                arch/ may copy them, but uses no field
 *   RK_ARCH_ELF_MACHINE          e_machine of the ELF files that can be unwound
 *   RK_ARCH_SYSCALL_INSTRUCTION  the bytes of the instruction that makes a system call, as a string
 *   RK_ARCH_SYSCALL_SIZE         how many those are
 *   RK_ARCH_PERF_REGISTER_MASK   the registers that perf must put into a sample for the unwinder,
 *                                as perf_event_attr.sample_regs_user
 */
#pragma once

#include "base/arch.h"
#include "base/cursor.h"
#include "base/sorted.h"
#include "unwind/registers.h"

#include <sys/types.h>

#include RK_ARCH_DEFS(record)

/* The registers of a stopped thread. */

/** These two make the ptrace request, and fail if the thread is gone. */
bool rk_arch_get_registers(pid_t tid, RkThreadRegisters *registers);
bool rk_arch_set_registers(pid_t tid, const RkThreadRegisters *registers);

/** False for a thread of a 32-bit program, whose system calls have other numbers. */
bool rk_arch_is_64_bit(const RkThreadRegisters *registers);

/** In a system call, the address after its instruction, even if the call is about to be restarted.
 */
uint64_t rk_arch_pc(const RkThreadRegisters *registers);
uint64_t rk_arch_sp(const RkThreadRegisters *registers);

/** All registers that the unwinder knows. */
RkRegisters rk_arch_unwind_registers(const RkThreadRegisters *registers);

/* System calls. */

typedef struct {
    int64_t number; /* Negative if the thread did not enter the kernel by a system call. */
    uint64_t arguments[6];
    int64_t result; /* A negative errno on failure, and -ENOSYS at the stop on entry. */
} RkTracedSyscall;

/** The system call that the thread is entering, is in, or has just left. The arguments must be
 * the original ones even after the call has returned. */
RkTracedSyscall rk_arch_syscall(const RkThreadRegisters *registers);

/** These change `registers`, and take effect through rk_arch_set_registers(). `index` is from 0. */
void rk_arch_set_syscall_argument(RkThreadRegisters *registers, unsigned index, uint64_t value);
void rk_arch_set_syscall_result(RkThreadRegisters *registers, int64_t result);

/** Changes `registers` so that the thread next makes `call`, through the system call instruction
 * at `pc`. The kernel must not restart the call that the thread was in. */
void rk_arch_prepare_syscall(RkThreadRegisters *registers, uint64_t pc,
                             const RkTracedSyscall *call);

enum {
    RK_RESTART_UNLESS_HANDLED = 514 /* The kernel's own error ERESTARTNOHAND. */
};

/** Makes the thread repeat the call that has failed with EINTR, unless a signal handler runs first.
 * It must not be at a stop on the call's entry or exit. */
void rk_arch_restart_syscall(pid_t tid, const RkThreadRegisters *registers);

/* Samples that are taken without a stop. */

/** The registers that follow from what /proc/PID/syscall shows of a sleeping thread. */
RkRegisters rk_arch_sleeper_registers(const RkTracedSyscall *call, uint64_t sp, uint64_t pc);

/** Reads the registers of RK_ARCH_PERF_REGISTER_MASK from a PERF_RECORD_SAMPLE. */
RkRegisters rk_arch_read_perf_registers(RkCursor *record);

/* Machine code. */

/** A hash of a function's instructions that does not change when the linker moves it. It leaves
 * out padding, relative addresses, operands that lie in `absolute_addresses`, offsets of
 * thread-local variables, and constants that are only moved, such as line numbers. */
uint64_t rk_arch_digest_code(RkCursor code, RkSpan absolute_addresses);

typedef struct {
    char text[160];
    uint64_t target;  /* Of a direct jump or call; otherwise 0. */
    uint64_t operand; /* An address that it holds relative to its own, or 0. */
    uint8_t size;
    bool is_call;
    bool falls_through;
    bool jumps_indirectly;
} RkDisassembled;

/** Decodes the first instruction of `code`, which is at `address`. Fails if there is none. */
bool rk_arch_disassemble(RkCursor code, uint64_t address, RkDisassembled *result);
