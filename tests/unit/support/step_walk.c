/* step_walk STEPS COMMAND...: once the command has stopped itself, runs it one instruction at a
 * time. At each, the unwinder's stack is compared with the calls and returns that were seen. It
 * prints each stack that is wrong or cut, and then the numbers of steps, of wrong stacks and of cut
 * ones. */
#include "record/arch.h"
#include "record/code/address_space.h"
#include "record/process/proc.h"
#include "record/process/stack_window.h"
#include "unwind/walk.h"

#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    DEEPEST = 512
};

typedef struct {
    RkCodeLocation location; /* With no module for a signal's trampoline, which may be anywhere. */
    bool was_interrupted;
} Caller;

typedef struct {
    pid_t pid;
    int memory_fd;
    RkAddressSpace space;
    Caller callers[DEEPEST]; /* Outermost first. */
    size_t depth;
    RkCodeLocation locations[DEEPEST];
    RkCallStack stack;
} Stepper;

static bool is_same(RkCodeLocation a, RkCodeLocation b)
{
    return a.module == b.module && a.address == b.address;
}

static void push(Stepper *stepper, RkCodeLocation location, bool was_interrupted)
{
    g_assert_cmpuint(stepper->depth, <, DEEPEST);
    stepper->callers[stepper->depth++] = (Caller){location, was_interrupted};
}

/* Returns the instruction that is next. */
static RkDisassembled walk(Stepper *stepper)
{
    RkThreadRegisters stopped;
    g_assert_true(rk_arch_get_registers(stepper->pid, &stopped));
    RkRegisters registers = rk_arch_unwind_registers(&stopped);
    static RkStackWindow window;
    rk_stack_window_init(&window, stepper->memory_fd);
    stepper->stack = (RkCallStack){.locations = stepper->locations, .capacity = DEEPEST};
    rk_walk(&stepper->space.map, &registers, &window.memory, &stepper->stack);
    uint64_t pc = registers.values[RK_DWARF_PC];
    uint8_t code[16] = {0};
    RkDisassembled next;
    g_assert_cmpint(pread(stepper->memory_fd, code, sizeof code, (off_t)pc), >, 0);
    g_assert_true(rk_arch_disassemble(rk_cursor(code, sizeof code), pc, &next));
    return next;
}

static bool is_true(const Stepper *stepper)
{
    const RkCallStack *stack = &stepper->stack;
    for (size_t i = 1; i < stack->count && i <= stepper->depth; i++) {
        RkCodeLocation expected = stepper->callers[stepper->depth - i].location;
        if (expected.module && !is_same(expected, stack->locations[i]))
            return false;
    }
    return stack->is_complete ? stack->count == stepper->depth + 1
                              : stack->count <= stepper->depth + 1;
}

static void print_stack(const char *verdict, const Stepper *stepper, const char *instruction)
{
    printf("%s at `%s`:", verdict, instruction);
    for (size_t i = 0; i < MIN(stepper->stack.count, 4); i++) {
        const RkCodeModule *module = stepper->locations[i].module;
        g_autofree char *name = g_path_get_basename(module->path);
        printf(" %s+%#" PRIx64, name, stepper->locations[i].address);
    }
    putchar('\n');
}

/* Returns the signal that has stopped the program, or 0 if it has ended. */
static int resume(pid_t pid, enum __ptrace_request request, long signal_number)
{
    int status;
    ptrace(request, pid, NULL, signal_number);
    return waitpid(pid, &status, 0) == pid && WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
}

static pid_t start(char **command)
{
    pid_t pid = fork();
    if (!pid) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execvp(*command, command);
        _exit(127);
    }
    waitpid(pid, NULL, 0);
    ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_EXITKILL);
    for (int number = SIGTRAP; number != SIGSTOP;) {
        number = resume(pid, PTRACE_CONT, number == SIGTRAP ? 0 : number);
        g_assert_true(number);
    }
    return pid;
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, >, 2);
    /* Steps are quicker if the two processes need not wake another processor. */
    cpu_set_t here = {0};
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof here, &here);
    static Stepper stepper;
    stepper.pid = start(argv + 2);
    stepper.memory_fd = rk_proc_open(stepper.pid, "mem");
    rk_address_space_init(&stepper.space, rk_modules_new(), stepper.pid);
    g_assert_true(rk_address_space_load(&stepper.space, stepper.pid));
    RkDisassembled next = walk(&stepper);
    g_assert_true(stepper.stack.is_complete);
    for (size_t i = stepper.stack.count - 1; i; i--)
        push(&stepper, stepper.locations[i], false);

    long steps = 0, wrong = 0, cut = 0;
    for (; steps < strtol(argv[1], NULL, 10); steps++) {
        RkCodeLocation last = stepper.locations[0];
        int number = resume(stepper.pid, PTRACE_SINGLESTEP, 0);
        if (!number || number == SIGSTOP)
            break;
        RkDisassembled done = next;
        next = walk(&stepper);
        if (number != SIGTRAP) {
            push(&stepper, stepper.locations[0], true);
            push(&stepper, (RkCodeLocation){0}, false);
            resume(stepper.pid, PTRACE_SINGLESTEP, number);
            next = walk(&stepper);
        } else if (is_same(last, stepper.locations[0])) {
            continue; /* Some kernels report the end of a system call twice. */
        } else if (done.is_call) {
            push(&stepper, (RkCodeLocation){last.module, last.address + done.size - 1}, false);
        } else if (!done.falls_through && !done.target && !done.jumps_indirectly) {
            stepper.depth--;
        }
        const Caller *top = &stepper.callers[stepper.depth - 1];
        stepper.depth -= top->was_interrupted && is_same(top->location, stepper.locations[0]);
        bool is_right = is_true(&stepper);
        wrong += !is_right;
        cut += is_right && !stepper.stack.is_complete;
        if (!is_right || !stepper.stack.is_complete)
            print_stack(is_right ? "cut" : "wrong", &stepper, next.text);
    }
    printf("%ld %ld %ld\n", steps, wrong, cut);
    return 0;
}
