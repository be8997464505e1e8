/* Recognises aarch64's calls and system calls by their bits. */
#include "unwind/arch.h"

#include "unwind/arch/aarch64/encodings.h"

#include <sys/syscall.h>

static bool is_plt_stub(const RkCodeMap *map, RkCodeLocation location)
{
    uint8_t bytes[RK_LONGEST_PLT_OPENING];
    return map->read(location, bytes, sizeof bytes) &&
           rk_a64_plt_slot(rk_cursor(bytes, sizeof bytes), location.address);
}

RkCallKind rk_arch_call_before(const RkCodeMap *map, RkCodeLocation return_address,
                               uint64_t *target)
{
    RkCodeLocation location = return_address;
    location.address -= RK_A64_SIZE;
    uint32_t word;
    if (location.address % RK_A64_SIZE || !map->read(location, &word, sizeof word))
        return RK_CALL_NONE;
    RkA64Instruction call = rk_a64_decode(word);
    if (call.kind != RK_A64_CALL)
        return call.kind == RK_A64_CALL_INDIRECT ? RK_CALL_INDIRECT : RK_CALL_NONE;
    location.address += (uint64_t)(int64_t)call.offset;
    *target = location.address;
    return is_plt_stub(map, location) ? RK_CALL_INDIRECT : RK_CALL_DIRECT;
}

bool rk_arch_follows_clone(const RkCodeMap *map, RkCodeLocation location, bool has_rule)
{
    enum {
        COMPARE_X0_WITH_0 = 0xf100001f
    };
    (void)has_rule;
    /* The thread can be at the comparison, or at the branch after it. */
    uint32_t words[4];
    location.address -= 3 * sizeof *words;
    if (!map->read(location, words, sizeof words))
        return false;
    for (const uint32_t *at = words; at <= words + 1; at++)
        if ((at[0] == rk_a64_set_syscall(SYS_clone) || at[0] == rk_a64_set_syscall(SYS_clone3)) &&
            at[1] == RK_A64_SVC && at[2] == COMPARE_X0_WITH_0)
            return true;
    return false;
}
