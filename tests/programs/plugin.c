/* A library whose one working function is called NAME. */
#include "work.h"

#ifndef NAME
#define NAME unnamed
#endif

NOINLINE void NAME(double ms);
void run(double ms);

void NAME(double ms)
{
    BURN(ms);
}

void run(double ms)
{
    NAME(ms);
    STAY();
}
