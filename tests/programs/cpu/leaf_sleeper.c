/* For aarch64: sleeps in a function without a frame, as threads do since glibc 2.41. */
#include "../common/work.h"

#include <sys/syscall.h>

#define TEXT(number) #number
#define AS_TEXT(number) TEXT(number)

void leaf(const struct timespec *duration, struct timespec *left);
__asm__(".text; .p2align 2; .type leaf, @function; leaf: .cfi_startproc\n"
        "mov x8, " AS_TEXT(SYS_nanosleep) "; svc 0; ret; .cfi_endproc; .size leaf, . - leaf");

NOINLINE static void wrapper(void)
{
    leaf(&(struct timespec){.tv_nsec = 500000000}, NULL);
    STAY();
}

NOINLINE static void outer(void)
{
    wrapper();
    STAY();
}

int main(void)
{
    outer();
    STAY();
    return 0;
}
