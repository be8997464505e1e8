/* Cachegrind's model of a branch predictor. It starts as zeros. */
#pragma once

#include "agents/system_x86_64.h"

enum {
    RK_HISTORIES = 128,
    RK_BRANCH_ADDRESSES = 128,
    RK_INDIRECT_ADDRESSES = 512,
};

typedef struct {
    uint64_t inverted_targets[RK_INDIRECT_ADDRESSES];
    uint32_t history;
    /* Counters of two bits, of which 2 and 3 expect the branch to be taken. */
    uint8_t states[RK_BRANCH_ADDRESSES][RK_HISTORIES];
} RkPredictor;

/** Returns whether the branch was mispredicted. The history is apart, so that a loop can keep it in
 * a register. */
RK_HOT bool rk_mispredicts(RkPredictor *predictor, uint32_t *history, uint64_t pc, unsigned outcome)
{
    enum {
        WRONG = 4
    };
    static const uint8_t next_states[4][2] = {
        {0, 1 | WRONG}, {0, 2 | WRONG}, {1 | WRONG, 3}, {2 | WRONG, 3}};
    uint8_t *state = &predictor->states[pc % RK_BRANCH_ADDRESSES][*history];
    unsigned next = next_states[*state][outcome];
    *state = next % WRONG;
    *history = (2 * *history + outcome) % RK_HISTORIES;
    return next / WRONG;
}
