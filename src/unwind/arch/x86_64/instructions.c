/* Recognises x86-64's calls and system calls by their bytes. */
#include "unwind/arch.h"

#include "unwind/arch/x86_64/encodings.h"

static bool is_plt_stub(const RkCodeMap *map, RkCodeLocation location)
{
    uint8_t bytes[RK_LONGEST_PLT_OPENING];
    RkCursor code = rk_cursor(bytes, sizeof bytes);
    return map->read(location, bytes, sizeof bytes) && rk_skip_plt_opening(&code);
}

RkCallKind rk_arch_call_before(const RkCodeMap *map, RkCodeLocation return_address,
                               uint64_t *target)
{
    uint8_t bytes[RK_LONGEST_CALL];
    const uint8_t *end = bytes + sizeof bytes;
    RkCodeLocation start = {.module = return_address.module,
                            .address = return_address.address - sizeof bytes};
    if (!map->read(start, bytes, sizeof bytes))
        return RK_CALL_NONE;
    if (end[-5] == RK_CALL_OPCODE) {
        RkCursor operand = rk_cursor(end - 4, 4);
        *target = return_address.address + (uint64_t)rk_cursor_int(&operand, 4);
        RkCodeLocation callee = {.module = start.module, .address = *target};
        return is_plt_stub(map, callee) ? RK_CALL_INDIRECT : RK_CALL_DIRECT;
    }
    return rk_ends_in_indirect_call(bytes) ? RK_CALL_INDIRECT : RK_CALL_NONE;
}

/* glibc has no unwind entry there, which tells it from other system calls. */
bool rk_arch_follows_clone(const RkCodeMap *map, RkCodeLocation location, bool has_rule)
{
    static const uint8_t expected[] = {0x0f, 0x05, 0x48, 0x85, 0xc0}; /* syscall; test %rax,%rax */
    uint8_t bytes[sizeof expected];
    location.address -= 2;
    return !has_rule && map->read(location, bytes, sizeof bytes) &&
           memcmp(bytes, expected, sizeof bytes) == 0;
}
