/* Code with unwind tables and frame pointers that calls heap_without_tables.c in several ways. The
 * sizes tell the allocations apart. */
#include "heap.h"

#include <stdlib.h>
#include <ucontext.h>

void inner(size_t size);
void outer(size_t size);

static void *volatile last;

SITE void direct(void)
{
    /* Often enough for the stacks to be remembered. */
    for (int i = 0; i < 20; i++) {
        last = malloc(1);
        outer(100);
    }
}

SITE void called_by_pointer(void)
{
    inner(10000);
    last = NULL;
}

/* Calls `function` with the frame pointer pointing at two words that are no frame. */
void with_data_as_frame(size_t size, void (*function)(size_t), const void *words);
/* Calls malloc with a stack that is 8 bytes off. */
void *misaligned(size_t size);
#ifdef __x86_64__
FUNCTION(with_data_as_frame, "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
                             "mov %rdx, %rbp; call *%rsi; pop %rbp; .cfi_def_cfa_offset 8; ret");
FUNCTION(misaligned, "call malloc@PLT; ret");
#else
FUNCTION(
    with_data_as_frame,
    "stp x30, x29, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16; .cfi_offset x29, -8\n"
    "mov x29, x2; blr x1; ldp x30, x29, [sp], 16; ret");
/* The processor would refuse such a stack. */
FUNCTION(misaligned, "b malloc");
#endif

SITE void noisy(void)
{
    static char data[64];
    const void *words[2] = {__builtin_frame_address(0), data + 32};
    with_data_as_frame(200000, inner, words);
}

static ucontext_t scheduler, context;

SITE void coroutine(void)
{
    last = malloc(3000000);
}

SITE void create(void)
{
    static char stack[1 << 16];
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    context.uc_link = &scheduler;
    makecontext(&context, coroutine, 0);
}

int main(void)
{
    void (*volatile pointer)(void) = called_by_pointer;
    direct();
    pointer();
    noisy();
    create();
    swapcontext(&scheduler, &context);
    for (int i = 0; i < 20; i++)
        last = misaligned(7);
    return 0;
}
