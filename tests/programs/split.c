/* split [ROUNDS]: spends 60, 30 and 10% of its time in three functions; prints its CPU time. */
#include "work.h"

NOINLINE static void sixty(void)
{
    BURN(120);
}

NOINLINE static void thirty(void)
{
    BURN(60);
}

NOINLINE static void ten(void)
{
    BURN(20);
}

int main(int argc, char **argv)
{
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 5; rounds; rounds--) {
        sixty();
        thirty();
        ten();
    }
    printf("%f\n", clock_ms(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
