/* What each processor must supply to the heap agent, in agents/heap/arch/PROCESSOR/. The agent also
 * relies on agents/common/arch.h, and on unwind/arch.h for the layout of frames.
 *
 * defs.h has the inline functions, and:
 *
 *   RkHookFrame              a small struct that locates a hook's caller. Its field `record` is the
 *                            hook's saved frame pointer, which the return address follows.
 *   RK_HOOK_FRAME            its value for the function in which this stands
 *   rk_arch_caller_sp()      from that, the stack pointer that the caller has after the return
 *   RK_SHORTEST_INSTRUCTION  in bytes
 *   RK_STUB_COUNT            how many stubs there are in `rk_arch_stubs`
 *   RK_STUB_SIZE             the bytes of code in each */
#pragma once

#include "agents/common/pages.h"
#include "agents/common/system.h"
#include "base/arch.h"
#include "unwind/registers.h"

/* Frames. */

/** The addresses on the stack at which a signal frame has saved the interrupted registers. */
typedef struct {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
} RkSignalSlots;

/** `sp` is the stack pointer in the trampoline that a signal handler returns to. Reads nothing. */
static inline RkSignalSlots rk_arch_signal_slots(uint64_t sp);

/** Stores the present program counter, stack pointer and callee-saved registers. */
RK_HOT void rk_arch_capture_registers(RkRegisters *registers);

/* Memory and symbols. */

/** An untagged address of mapped memory, with the tag that it takes to read there. */
static inline uint64_t rk_arch_with_memory_tag(uint64_t address);

/** Calls the function that picks the code for a symbol of the type STT_GNU_IFUNC. */
static inline void *rk_arch_call_resolver(void *resolver);

/* clang-format off */
#include RK_ARCH_DEFS(agents/heap)
/* clang-format on */

#pragma GCC visibility push(hidden)

/* Reading the running program's code. Any address may be given, even one that is not mapped. */

/** Empty unless all of them can be read. They must fit into a page. */
static inline RkCursor rk_code_bytes(uint64_t address, size_t size)
{
    uint64_t last_page = rk_page_down(address + size - 1);
    bool is_there = rk_is_readable(address) && (last_page <= address || rk_is_readable(last_page));
    return is_there ? rk_cursor((const void *)address, size) : rk_cursor("", 0);
}

static inline uint64_t rk_code_pointer_at(uint64_t address)
{
    RkCursor word = rk_code_bytes(address, 8);
    return rk_cursor_uint(&word, 8);
}

/** Whether a call instruction ends at `pc`, as it does at a real return address. */
bool rk_arch_is_after_call(uint64_t pc);

/** Whether the code at a return address leaves a frame as rk_rule_trampoline says. */
bool rk_arch_ends_trampoline(uint64_t pc);

/** The target of the direct call that ends at `pc`, or 0 if there is none. */
uint64_t rk_arch_direct_callee(uint64_t pc);

/** The target of the call through the global offset table that ends at `pc`, or 0. */
uint64_t rk_arch_got_callee(uint64_t pc);

/** Where `function` leads if it is a PLT stub, or else `function` itself. */
uint64_t rk_arch_skip_plt_stub(uint64_t function);

/** Whether the function begins by setting up a frame pointer. */
bool rk_arch_sets_frame_pointer(uint64_t function);

/* Calling. */

/** Calls `job(data)` with the stack pointer at `top`. Unwinding must lead back to the old stack. */
void rk_arch_call_on_stack(void *data, void (*job)(void *data), void *top);

/** Gets a stub's index, its first six integer arguments and its frame. */
typedef uint64_t RkStubHandler(size_t index, const uint64_t *arguments, RkHookFrame frame);

/** Functions that each set up a frame, call `rk_arch_stub_handler` and return its result. */
extern char rk_arch_stubs[RK_STUB_COUNT][RK_STUB_SIZE];
extern RkStubHandler *rk_arch_stub_handler;

#pragma GCC visibility pop
