#include "agents/count/lookup.h"

#include "agents/count/reserve.h"

#include <sys/mman.h>

static uint8_t **table;
static uint8_t *miss;
static const uint8_t *entry;

void rk_lookup_init(RkEmitter *emitter)
{
    static const uint64_t places[] = {RK_LOOKUP_TABLE, RK_SPARE_LOOKUP_TABLE};
    for (size_t i = 0; i < RK_LENGTH(places) && !table; i++)
        if (rk_map_at(places[i], RK_LOOKUP_TABLE_SIZE, PROT_READ | PROT_WRITE, MAP_POPULATE))
            table = (uint8_t **)places[i];
    if (!table)
        rk_refuse("is linked at addresses that the translator needs");

    miss = emitter->at;
    rk_emit_with_thread(emitter, RK_OP_STORE, RK_TARGET_REGISTER, offsetof(RkThread, pc));
    rk_emit_give_back(emitter, RK_TARGET_REGISTER);
    rk_emit_unspill(emitter, RK_LOOKUP_REGISTER);
    rk_cache_emit_leave(emitter, RK_LEFT_FOR_LOOKUP);
    for (size_t i = 0; i < RK_LOOKUP_TABLE_SIZE / sizeof *table; i++)
        table[i] = miss;

    entry = emitter->at;
    rk_emit_borrow(emitter, RK_TARGET_REGISTER);
    rk_emit_spill(emitter, RK_LOOKUP_REGISTER);
    rk_emit_with_thread(emitter, RK_OP_LOAD, RK_TARGET_REGISTER, offsetof(RkThread, pc));
    rk_lookup_emit_jump(emitter);
}

uint64_t rk_lookup_table(void)
{
    return (uint64_t)table;
}

const uint8_t *rk_lookup_entry(void)
{
    return entry;
}

void rk_lookup_emit_jump(RkEmitter *emitter)
{
    RK_EMIT(emitter, 0x41, 0x0f, 0xb7, 0xcb); /* movzwl %r11w, %ecx */
    RK_EMIT(emitter, 0xff, 0x24, 0xcd);       /* jmp *table(,%rcx,8) */
    rk_emit_32(emitter, (uint32_t)(uint64_t)table);
}

uint32_t rk_lookup_emit_landing(RkEmitter *emitter, uint64_t pc)
{
    uint32_t landing = rk_code_offset(emitter->at);
    if (rk_fits_32((int64_t)pc)) {
        RK_EMIT(emitter, 0x49, 0x8d, 0x8b); /* lea -pc(%r11), %rcx */
        rk_emit_32(emitter, (uint32_t)-pc);
    } else {
        rk_emit_constant(emitter, RK_LOOKUP_REGISTER, -pc);
        RK_EMIT(emitter, 0x4a, 0x8d, 0x0c, 0x19); /* lea (%rcx,%r11), %rcx */
    }
    uint8_t *hit = rk_emit_short_jump(emitter, RK_OP_JRCXZ);
    rk_emit_changeable_jump(emitter, RK_ALWAYS, miss);
    rk_land_short_jump(emitter, hit);
    rk_emit_give_back(emitter, RK_TARGET_REGISTER);
    rk_emit_unspill(emitter, RK_LOOKUP_REGISTER);
    return landing;
}

/* The distance in a landing's jump to the next, which is the last thing that jrcxz skips. */
static uint8_t *link_in(uint8_t *landing)
{
    enum {
        NEAR_START = 0x49,
        NEAR_COMPARISON_SIZE = 7,
        FAR_COMPARISON_SIZE = 14
    };
    uint8_t *jrcxz =
        landing + (*landing == NEAR_START ? NEAR_COMPARISON_SIZE : FAR_COMPARISON_SIZE);
    return jrcxz + 2 + jrcxz[1] - sizeof(int32_t);
}

static bool is_listed(const RkBlock *block, uint8_t **before)
{
    *before = NULL;
    for (uint8_t *at = table[(uint16_t)block->pc]; at != miss; at = rk_jump_target(link_in(at))) {
        if (at == rk_code_at(block->landing))
            return true;
        *before = at;
    }
    return false;
}

void rk_lookup_add(const RkBlock *block)
{
    uint8_t *before;
    if (is_listed(block, &before))
        return;
    uint8_t **first = &table[(uint16_t)block->pc];
    if (*first != miss)
        rk_redirect_jump(link_in(rk_code_at(block->landing)), *first);
    __atomic_store_n(first, rk_code_at(block->landing), __ATOMIC_RELEASE);
}

void rk_lookup_remove(const RkBlock *block)
{
    uint8_t *before;
    if (!block->landing || !is_listed(block, &before))
        return;
    uint8_t *next = rk_jump_target(link_in(rk_code_at(block->landing)));
    if (before)
        rk_redirect_jump(link_in(before), next);
    else
        __atomic_store_n(&table[(uint16_t)block->pc], next, __ATOMIC_RELEASE);
}
