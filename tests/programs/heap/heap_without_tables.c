/* Built without unwind tables, with or without frame pointers, for heap_mixed_tables.c. */
#include <stdlib.h>

void *volatile block;

/* On aarch64, an unwinder can tell a frame's layout from the code that leaves it, unless a jump
 * through a register hides that. */
#if defined(__aarch64__) && !defined(PLAIN_EXITS)
#define HIDE_EXIT() __asm__ volatile("adr x9, 1f; br x9; 1: hint 36" ::: "x9", "memory")
#else
#define HIDE_EXIT()
#endif

__attribute__((noinline)) void inner(size_t size)
{
    block = malloc(size);
    HIDE_EXIT();
}

__attribute__((noinline)) void outer(size_t size)
{
    inner(size);
    block = NULL;
    HIDE_EXIT();
}
