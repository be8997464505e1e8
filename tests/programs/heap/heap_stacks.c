/* heap_stacks CASE: allocations from stacks that are hard to unwind, or too many to keep. */
#include "heap.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

SITE void leaf(void)
{
    for (volatile int i = 0; i < 20; i++)
        kept(malloc(50));
}

SITE void recurse(int depth)
{
    depth ? recurse(depth - 1) : leaf();
    STAY();
}

SITE void deep(void)
{
    recurse(999);
    STAY();
}

SITE void too_deep(void)
{
    recurse(5000);
    recurse(3);
    STAY();
}

SITE void handler(int number)
{
    (void)number;
    leaf();
    STAY();
}

SITE void in_handler(void)
{
    static char stack[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    STAY();
}

static char *locked_page;

SITE void unlock(int number)
{
    handler(number);
    mprotect(locked_page, 1, PROT_READ | PROT_WRITE);
}

/* It calls nothing, so its return address may never be on the stack. */
SITE void touch(void)
{
    *locked_page = 1;
}

SITE void in_handler_of_fault(void)
{
    locked_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = unlock}, NULL);
    touch();
    STAY();
}

/* Stacks with nothing readable above them, which are unmapped after use. */
static char *guarded_stack(size_t size)
{
    char *stack = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(stack != MAP_FAILED && mprotect(stack + size, 1, PROT_NONE) == 0);
    return stack;
}

SITE void coroutine(void)
{
    leaf();
    STAY();
}

SITE void in_coroutines(void)
{
    for (size_t size = 64 << 10; size <= 256 << 10; size *= 2) {
        ucontext_t caller;
        ucontext_t callee;
        getcontext(&callee);
        callee.uc_stack = (stack_t){.ss_sp = guarded_stack(size), .ss_size = size};
        callee.uc_link = &caller;
        makecontext(&callee, coroutine, 0);
        swapcontext(&caller, &callee);
        munmap(callee.uc_stack.ss_sp, size + 1);
    }
}

/* Its unwind information knows nothing of the switch, and points above the new stack. */
void call_on_stack(void (*function)(void), char *top);

SITE void misled(void)
{
    call_on_stack(coroutine, guarded_stack(1 << 16) + (1 << 16));
}

/* Here it points at the address of a variable. */
SITE void misled_to_data(void)
{
    static char variable[16];
    char *top = guarded_stack(1 << 16) + (1 << 16) - 16;
    ((char **)top)[1] = variable + 8;
    call_on_stack(coroutine, top);
}

/* Each calls `function` from a frame that the stack and frame pointers do not describe. */
void call_with_base_in_register(void (*function)(void));
void call_with_base_on_stack(void (*function)(void));
void call_on_described_stack(void (*function)(void), char *top);

#ifdef __x86_64__
FUNCTION(call_on_stack,
         "push %rbx; .cfi_def_cfa_offset 16\n"
         "mov %rsp, %rbx; mov %rsi, %rsp; call *%rdi; mov %rbx, %rsp; pop %rbx; ret");
FUNCTION(call_with_base_in_register, "push %r12; .cfi_def_cfa_offset 16; .cfi_offset %r12, -16\n"
                                     "mov %rsp, %r12; .cfi_def_cfa_register %r12\n"
                                     "and $-64, %rsp; call *%rdi; mov %r12, %rsp; pop %r12; ret");
/* The expression is *rsp + 8. */
FUNCTION(call_with_base_on_stack, "mov %rsp, %rax; and $-64, %rsp; push %rax; push %rax\n"
                                  ".cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 8\n"
                                  "call *%rdi; pop %rsp; ret");
FUNCTION(call_on_described_stack, "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
                                  "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
                                  "mov %rsi, %rsp; call *%rdi; leave; ret");
#else
FUNCTION(call_on_stack,
         "stp x19, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -8\n"
         "mov x19, sp; mov sp, x1; blr x0; mov sp, x19; ldp x19, x30, [sp], 16; ret");
FUNCTION(call_with_base_in_register,
         "stp x19, x30, [sp, -16]!; .cfi_offset x19, -16; .cfi_offset x30, -8\n"
         "mov x19, sp; .cfi_def_cfa x19, 16\n"
         "and sp, x19, -64; blr x0; mov sp, x19; ldp x19, x30, [sp], 16; ret");
/* The expression is *sp + 16. */
FUNCTION(call_with_base_on_stack, "str x30, [sp, -16]!; .cfi_offset x30, -16\n"
                                  "mov x1, sp; and sp, x1, -64; str x1, [sp, -16]!\n"
                                  ".cfi_escape 0x0f, 5, 0x8f, 0, 0x06, 0x23, 16\n"
                                  "blr x0; ldr x1, [sp]; mov sp, x1; ldr x30, [sp], 16; ret");
FUNCTION(call_on_described_stack,
         "stp x29, x30, [sp, -16]!; .cfi_offset x29, -16; .cfi_offset x30, -8\n"
         "mov x29, sp; .cfi_def_cfa x29, 16\n"
         "mov sp, x1; blr x0; mov sp, x29; ldp x29, x30, [sp], 16; ret");
#endif

static char *higher_stack;

SITE void innermost(void)
{
    call_on_described_stack(leaf, higher_stack);
    STAY();
}

SITE void inner(void)
{
    call_with_base_on_stack(innermost);
    STAY();
}

SITE void unusual_frames(void)
{
    _Alignas(16) char stack[1 << 16];
    higher_stack = kept(stack + sizeof stack);
    call_with_base_in_register(inner);
    higher_stack = NULL;
}

#define WITH_FRAME(name, size, callee) \
    SITE void name(void)               \
    {                                  \
        char room[size];               \
        KEEP(room);                    \
        callee();                      \
        STAY();                        \
    }
WITH_FRAME(with_4_kb, 4000, leaf)
WITH_FRAME(with_600_kb, 600000, with_4_kb)
WITH_FRAME(large_frames, 16, with_600_kb)

/* What a JIT compiler might make: it keeps a frame pointer, and calls its first argument. */
#ifdef __x86_64__
#define GENERATED "push %rbp; mov %rsp, %rbp; sub $32, %rsp; call *%rdi; leave; ret"
#else
#define GENERATED                                                     \
    "stp x29, x30, [sp, -16]!; mov x29, sp; sub sp, sp, 32; blr x0\n" \
    "mov sp, x29; ldp x29, x30, [sp], 16; ret"
#endif
__asm__(".pushsection .rodata; .balign 4; generated: " GENERATED "; generated_end: .popsection");
extern const char generated[] __attribute__((visibility("hidden")));
extern const char generated_end[] __attribute__((visibility("hidden")));

SITE void through_generated_code(void)
{
    size_t size = (uintptr_t)generated_end - (uintptr_t)generated;
    /* The address is a hint, which only a kernel with more than 48 bits of them can take. */
    char *code = mmap((void *)(1UL << 50), size, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, generated, size);
    __builtin___clear_cache(code, code + size);
    ((void (*)(void (*)(void)))code)(leaf);
    STAY();
}

SITE void branch(int depth)
{
    if (depth) {
        branch(depth - 1);
        STAY();
        branch(depth - 1);
    } else {
        free(kept(malloc(10)));
    }
    STAY();
}

/* A million allocations, each from a stack of its own. */
SITE void branching(void)
{
    branch(20);
    STAY();
}

MAIN(CASE(deep), CASE(too_deep), CASE(in_handler), CASE(in_coroutines), CASE(misled),
     CASE(misled_to_data), CASE(unusual_frames), CASE(branching), CASE(in_handler_of_fault),
     CASE(large_frames), CASE(through_generated_code))
