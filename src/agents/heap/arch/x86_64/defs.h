/* The constants and inline functions of agents/heap/arch.h, for x86-64. */
#pragma once

#include <sys/ucontext.h>

/* Macros, since the assembler needs them too. */
#define RK_STUB_COUNT 256
#define RK_STUB_SIZE 16

enum {
    RK_SHORTEST_INSTRUCTION = 1
};

static inline RkSignalSlots rk_arch_signal_slots(uint64_t sp)
{
    const greg_t *saved = ((const ucontext_t *)sp)->uc_mcontext.gregs;
    return (RkSignalSlots){.pc = (uintptr_t)&saved[REG_RIP],
                           .sp = (uintptr_t)&saved[REG_RSP],
                           .fp = (uintptr_t)&saved[REG_RBP]};
}

typedef struct {
    const uint64_t *record;
} RkHookFrame;

#define RK_HOOK_FRAME ((RkHookFrame){.record = __builtin_frame_address(0)})

static inline uint64_t rk_arch_caller_sp(RkHookFrame frame)
{
    return (uintptr_t)(frame.record + 2);
}

static inline uint64_t rk_arch_with_memory_tag(uint64_t address)
{
    return address;
}

static inline void *rk_arch_call_resolver(void *resolver)
{
    return ((void *(*)(void))resolver)();
}

RK_HOT void rk_arch_capture_registers(RkRegisters *registers)
{
    /* The offsets are the registers' DWARF numbers. */
    __asm__ volatile("mov %%rbx, 3*8(%0); mov %%rbp, 6*8(%0); mov %%rsp, 7*8(%0)\n"
                     "mov %%r12, 12*8(%0); mov %%r13, 13*8(%0); mov %%r14, 14*8(%0)\n"
                     "mov %%r15, 15*8(%0); lea (%%rip), %%rax; mov %%rax, 16*8(%0)"
                     :
                     : "D"(registers->values)
                     : "rax", "memory");
    registers->known = RK_CALLEE_SAVED_MASK | 1U << RK_RSP | 1U << RK_RIP;
}
