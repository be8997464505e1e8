/* single_step PROGRAM: prints how many instructions a program runs, by stopping it after each. A
 * rep instruction that runs out of rounds counts one more than it has. */
#include "work.h"

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only movs and stos, without other prefixes than REX. */
static int is_repeat(unsigned long code)
{
    unsigned opcode = (code >> ((code >> 8 & 0xf0) == 0x40 ? 16 : 8)) & 0xfe;
    return (code & 0xff) == 0xf3 && (opcode == 0xa4 || opcode == 0xaa);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    pid_t child = fork();
    if (!child) {
        close(STDOUT_FILENO);
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execv(argv[1], argv + 1);
        _exit(1);
    }
    long count = 0;
    unsigned long long last = 0;
    for (int status; waitpid(child, &status, 0) == child && WIFSTOPPED(status);) {
        struct user_regs_struct registers;
        ptrace(PTRACE_GETREGS, child, 0, &registers);
        if (registers.rip != last)
            count += is_repeat((unsigned long)ptrace(PTRACE_PEEKTEXT, child, registers.rip, 0))
                         ? (long)registers.rcx + 1
                         : 1;
        last = registers.rip;
        ptrace(PTRACE_SINGLESTEP, child, 0, 0);
    }
    printf("%ld\n", count);
    return 0;
}
