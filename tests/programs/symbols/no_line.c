/* A loop that the line table gives line 0, as optimisers do to merged code. Build it with clang. */
#include "../common/work.h"

NOINLINE static void merged(void)
{
    while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < 200) {
        long rounds = 300000;
        __asm__ volatile(".loc 1 0\n" COUNT_DOWN("%0") : "+r"(rounds) : : "cc");
    }
}

int main(void)
{
    merged();
    return 0;
}
