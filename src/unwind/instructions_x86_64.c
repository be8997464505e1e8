#include "unwind/instructions_x86_64.h"

enum {
    CALL_RELATIVE = 0xe8,
    GROUP_5 = 0xff, /* Calls and jumps through a register or memory. */
    LONGEST_CALL = 7,
};

static bool skip(RkCursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    return rk_cursor_left(code) >= size && memcmp(code->at, bytes, size) == 0 &&
           rk_cursor_take(code, size);
}

static bool is_plt_stub(const RkCodeMap *map, RkPlace place)
{
    uint8_t bytes[12];
    if (!map->read(place, bytes, sizeof bytes))
        return false;
    RkCursor code = rk_cursor(bytes, sizeof bytes);
    skip(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    if (skip(&code, "\x41\xbb"))     /* mold's mov $index,%r11d */
        rk_cursor_take(&code, 4);
    skip(&code, "\xf2"); /* bnd */
    return skip(&code, "\xff\x25");
}

/* Whether the `size` bytes are exactly one `call *operand`. */
static bool is_indirect_call(const uint8_t *bytes, size_t size)
{
    unsigned mode = bytes[1] >> 6;
    unsigned operation = bytes[1] >> 3 & 7;
    unsigned base = bytes[1] & 7;
    bool has_index = mode != 3 && base == 4;
    if (has_index && size > 2)
        base = bytes[2] & 7;
    size_t displacement = mode == 1 ? 1 : 0;
    if (mode == 2 || (mode == 0 && base == 5))
        displacement = 4;
    return bytes[0] == GROUP_5 && operation == 2 && size == 2 + has_index + displacement;
}

RkCallKind rk_call_before(const RkCodeMap *map, RkPlace return_address, uint64_t *target)
{
    uint8_t bytes[LONGEST_CALL];
    const uint8_t *end = bytes + sizeof bytes;
    RkPlace start = {return_address.module, return_address.address - sizeof bytes};
    if (!map->read(start, bytes, sizeof bytes))
        return RK_CALL_NONE;
    if (end[-5] == CALL_RELATIVE) {
        RkCursor operand = rk_cursor(end - 4, 4);
        *target = return_address.address + (uint64_t)rk_cursor_int(&operand, 4);
        return is_plt_stub(map, (RkPlace){start.module, *target}) ? RK_CALL_INDIRECT
                                                                  : RK_CALL_DIRECT;
    }
    for (size_t size = 2; size <= LONGEST_CALL; size++)
        if (is_indirect_call(end - size, size))
            return RK_CALL_INDIRECT;
    return RK_CALL_NONE;
}

bool rk_tests_syscall_result(const RkCodeMap *map, RkPlace place)
{
    static const uint8_t expected[] = {0x0f, 0x05, 0x48, 0x85, 0xc0}; /* syscall; test %rax,%rax */
    uint8_t bytes[sizeof expected];
    return map->read((RkPlace){place.module, place.address - 2}, bytes, sizeof bytes) &&
           memcmp(bytes, expected, sizeof bytes) == 0;
}
