#include "unwind/instructions_x86_64.h"

enum {
    CALL_RELATIVE = 0xe8,
    GROUP_5 = 0xff, /* Calls and jumps through a register or memory. */
    LONGEST_CALL = 7,
    REX_B = 0x41,
    PUSH_REGISTER = 0x50,
};

static bool skip(RkCursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    return rk_cursor_left(code) >= size && memcmp(code->at, bytes, size) == 0 &&
           rk_cursor_take(code, size);
}

static void skip_endbr64(RkCursor *code)
{
    skip(code, "\xf3\x0f\x1e\xfa");
}

static bool is_plt_stub(const RkCodeMap *map, RkPlace place)
{
    uint8_t bytes[12];
    if (!map->read(place, bytes, sizeof bytes))
        return false;
    RkCursor code = rk_cursor(bytes, sizeof bytes);
    skip_endbr64(&code);
    if (skip(&code, "\x41\xbb")) /* mold's mov $index,%r11d */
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

/* Instruction boundaries are unknown here, which can only make the answer yes too often. */
static bool may_jump_to(const RkCodeMap *map, RkCursor code, RkPlace here, RkPlace callee)
{
    const uint8_t *start = code.at;
    size_t operand_size = skip(&code, "\xe9") ? 4 : skip(&code, "\xeb");
    if (!operand_size)
        return false;
    uint64_t distance = (uint64_t)rk_cursor_int(&code, operand_size);
    RkPlace target = {here.module, here.address + (uint64_t)(code.at - start) + distance};
    if (target.module == callee.module && target.address == callee.address)
        return true;
    return operand_size == 4 && is_plt_stub(map, target);
}

bool rk_leads_to(const RkCodeMap *map, RkPlace function, const RkRules *rules, RkPlace callee)
{
    if (function.module == callee.module && function.address == callee.address)
        return true;
    uint8_t bytes[4096];
    uint64_t end = rk_rules_function(rules, function.address).end;
    size_t size = end ? MIN(sizeof bytes, end - function.address) : 0;
    if (!map->read(function, bytes, size))
        return false;
    for (size_t i = 0; i < size; i++) {
        RkCursor code = rk_cursor(bytes + i, size - i);
        /* jmp *%rax is how compilers make a tail call through a pointer. */
        if (skip(&code, "\xff\xe0") ||
            may_jump_to(map, code, (RkPlace){function.module, function.address + i}, callee))
            return true;
    }
    return false;
}

static bool skip_push(RkCursor *code)
{
    if (rk_cursor_left(code) < 2)
        return false;
    size_t prefix_size = code->at[0] == REX_B;
    return (code->at[prefix_size] & ~7) == PUSH_REGISTER && rk_cursor_take(code, prefix_size + 1);
}

/* mov between registers, which compilers schedule among the pushes. */
static bool skip_move(RkCursor *code)
{
    if (rk_cursor_left(code) < 3)
        return false;
    size_t prefix_size = (code->at[0] & 0xf0) == 0x40;
    return code->at[prefix_size] == 0x89 && code->at[prefix_size + 1] >> 6 == 3 &&
           rk_cursor_take(code, prefix_size + 2);
}

uint64_t rk_prologue_frame_size(const RkCodeMap *map, RkPlace function)
{
    uint8_t bytes[48];
    if (!map->read(function, bytes, sizeof bytes))
        return 0;
    RkCursor code = rk_cursor(bytes, sizeof bytes);
    skip_endbr64(&code);
    if (!skip(&code, "\x55")) /* push %rbp */
        return 0;
    uint64_t size = 0;
    for (;;) {
        if (skip_push(&code))
            size += 8;
        else if (!skip_move(&code))
            break;
    }
    int64_t reserved = 0;
    if (skip(&code, "\x48\x83\xec")) /* sub $imm8,%rsp */
        reserved = rk_cursor_int(&code, 1);
    else if (skip(&code, "\x48\x81\xec")) /* sub $imm32,%rsp */
        reserved = rk_cursor_int(&code, 4);
    return size + (uint64_t)MAX(reserved, 0);
}
