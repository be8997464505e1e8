/* The constants and inline functions of agents/heap/arch.h, for aarch64. */
#pragma once

#include <signal.h>
#include <sys/auxv.h>
#include <sys/ucontext.h>

/* Macros, since the assembler needs them too. */
#define RK_STUB_COUNT 256
#define RK_STUB_SIZE 16

enum {
    RK_SHORTEST_INSTRUCTION = 4
};

/* The kernel puts a siginfo_t and then the context on the stack. */
static inline RkSignalSlots rk_arch_signal_slots(uint64_t sp)
{
    const mcontext_t *saved = &((const ucontext_t *)(sp + sizeof(siginfo_t)))->uc_mcontext;
    return (RkSignalSlots){.pc = (uintptr_t)&saved->pc,
                           .sp = (uintptr_t)&saved->sp,
                           .fp = (uintptr_t)&saved->regs[RK_DWARF_FP]};
}

/* A compiler may put the record anywhere in the frame, so it does not tell where that ends. */
typedef struct {
    const uint64_t *record;
    const void *caller_sp;
} RkHookFrame;

/* clang's __builtin_dwarf_cfa() gives the record's address. */
#ifdef __clang__
#define RK_ENTRY_SP __builtin_sponentry()
#else
#define RK_ENTRY_SP __builtin_dwarf_cfa()
#endif
#define RK_HOOK_FRAME \
    ((RkHookFrame){.record = __builtin_frame_address(0), .caller_sp = RK_ENTRY_SP})

static inline uint64_t rk_arch_caller_sp(RkHookFrame frame)
{
    return (uintptr_t)frame.caller_sp;
}

static inline uint64_t rk_arch_with_memory_tag(uint64_t address)
{
    register uint64_t x0 __asm__("x0");
    if (!(getauxval(AT_HWCAP2) & HWCAP2_MTE))
        return address;
    x0 = address;
    /* ldg x0, [x0], which the assembler takes only for a processor that has it. */
    __asm__ volatile(".inst 0xd9600000" : "+r"(x0));
    return x0;
}

/* The second argument may be missing, as long as the first does not announce it. */
static inline void *rk_arch_call_resolver(void *resolver)
{
    return ((void *(*)(uint64_t, const void *))resolver)(getauxval(AT_HWCAP), NULL);
}

RK_HOT void rk_arch_capture_registers(RkRegisters *registers)
{
    /* The offsets are the registers' DWARF numbers. */
    register uint64_t *values __asm__("x0") = registers->values;
    __asm__ volatile("stp x19, x20, [%0, 19*8]; stp x21, x22, [%0, 21*8]\n"
                     "stp x23, x24, [%0, 23*8]; stp x25, x26, [%0, 25*8]\n"
                     "stp x27, x28, [%0, 27*8]; str x29, [%0, 29*8]\n"
                     "mov x1, sp; adr x2, .; stp x1, x2, [%0, 31*8]"
                     :
                     : "r"(values)
                     /* With x30 among these, the function has saved its return address. */
                     : "x1", "x2", "x30", "memory");
    registers->known =
        RK_CALLEE_SAVED_MASK | UINT64_C(1) << RK_DWARF_SP | UINT64_C(1) << RK_DWARF_PC;
}
