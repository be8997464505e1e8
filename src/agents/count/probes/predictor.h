/* Cachegrind's model of a branch predictor.
 *
 * A conditional branch is opened before its outcome is known, and settled when the next comes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    RK_HISTORIES = 128,
    RK_BRANCH_ADDRESSES = 128,
    RK_INDIRECT_ADDRESSES = 512,
    /* Branches from here on change nothing but the history. */
    RK_NO_BRANCH = RK_BRANCH_ADDRESSES * RK_HISTORIES,
};

/* A counter of two bits. A sure state equals the outcome that leaves it as it is. */
enum {
    RK_SURELY_NOT_TAKEN,
    RK_SURELY_TAKEN,
    RK_RATHER_NOT_TAKEN,
    RK_RATHER_TAKEN,
    RK_IDLE,
    RK_STATE_COUNT,
    RK_MISPREDICTED = 8, /* Added to a next state. */
};

typedef struct {
    uint64_t inverted_targets[RK_INDIRECT_ADDRESSES];
    /* The branch's place among the states, from its address and the history before it; and above
     * 32 bits, the counter for its mispredictions. */
    uint64_t open;
    uint32_t outcome;                       /* 1 if it was taken. */
    uint8_t next_states[RK_STATE_COUNT][2]; /* By outcome. */
    uint8_t states[RK_NO_BRANCH + RK_HISTORIES];
} RkPredictor;

/** It must be zero. */
static inline void rk_predictor_init(RkPredictor *predictor)
{
    static const uint8_t next_states[RK_STATE_COUNT][2] = {
        [RK_SURELY_NOT_TAKEN] = {RK_SURELY_NOT_TAKEN, RK_RATHER_NOT_TAKEN | RK_MISPREDICTED},
        [RK_RATHER_NOT_TAKEN] = {RK_SURELY_NOT_TAKEN, RK_RATHER_TAKEN | RK_MISPREDICTED},
        [RK_RATHER_TAKEN] = {RK_RATHER_NOT_TAKEN | RK_MISPREDICTED, RK_SURELY_TAKEN},
        [RK_SURELY_TAKEN] = {RK_RATHER_TAKEN | RK_MISPREDICTED, RK_SURELY_TAKEN},
        [RK_IDLE] = {RK_IDLE, RK_IDLE}};
    memcpy(predictor->next_states, next_states, sizeof next_states);
    memset(&predictor->states[RK_NO_BRANCH], RK_IDLE, RK_HISTORIES);
    predictor->open = RK_NO_BRANCH;
}

/** Returns whether the open branch was mispredicted. Settling it twice does no harm. */
static inline bool rk_predictor_settle(RkPredictor *predictor)
{
    uint8_t *state = &predictor->states[(uint32_t)predictor->open];
    uint8_t next = predictor->next_states[*state][predictor->outcome];
    *state = next % RK_MISPREDICTED;
    predictor->open =
        (predictor->open & ~(uint64_t)UINT32_MAX) | RK_NO_BRANCH | predictor->open % RK_HISTORIES;
    return next & RK_MISPREDICTED;
}

/** The last one must be settled. */
static inline void rk_predictor_open(RkPredictor *predictor, uint64_t pc, bool is_taken)
{
    predictor->open = pc % RK_BRANCH_ADDRESSES * RK_HISTORIES +
                      (2 * predictor->open + predictor->outcome) % RK_HISTORIES;
    predictor->outcome = is_taken;
}
